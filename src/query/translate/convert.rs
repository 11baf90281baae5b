//! Conversions between types, written or implied.

use std::ops::Range;

use super::sql::{Binding, Sql, atom};
use super::{Operand, Translator};
use crate::model::Type::{self, *};
use crate::query::infer::{digits, instant_digits};
use crate::spec::Engine::{DuckDb, Postgres, SqlServer, Trino};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// The engine converts because a value meets another, or goes into a column. No text is cut.
    Implicit,
    Cast,
}

/// The precision and the scale of an exact number, as the targets store it.
pub fn stored_digits(value: &Operand) -> Option<(u16, u16)> {
    if *value.ty() == Numeric { Some((38, 10)) } else { digits(&value.typed) }
}

pub fn is_float(ty: &Type) -> bool {
    matches!(ty, Real | Double)
}

/// Each engine reads other forms of a date in its own way, `24-01-02` as of the year 24, so those must fail.
fn iso_or_unfit(text: &Sql) -> Sql {
    let text = atom!("TRIM({text})");
    let dashed = format!("SUBSTRING({text}, 1, 4) || '-' || SUBSTRING({text}, 5, 2) || '-' || SUBSTRING({text}, 7)");
    let is_compact = format!("LENGTH({text}) = 8 AND TRANSLATE({text}, '0123456789', '') = ''");
    atom!(
        "CASE WHEN {text} LIKE '____-__-__%' THEN {text} WHEN {is_compact} THEN {dashed} ELSE 'unfit: ' || {text} END"
    )
}

impl Translator<'_> {
    /// The target's own `CAST`, for a type that it has.
    pub(super) fn cast(&self, value: &Sql, ty: &Type) -> Sql {
        // A wider integer would be a decimal on the other engines, and divide as one.
        let ty = if matches!(ty, Integer { bits: 128, .. } | Integer { bits: 64, signed: false }) {
            &Type::BIGINT
        } else {
            ty
        };
        atom!("CAST({value} AS {})", ty.spell(self.to).map(|spelling| spelling.sql).unwrap_or_default())
    }

    pub(super) fn convert(
        &mut self,
        value: Operand,
        to: &Type,
        mode: Mode,
        place: impl FnOnce() -> Range<usize>,
    ) -> Sql {
        if let Some(sql) = self.converted(&value, to, mode) {
            return sql;
        }
        if !self.refusals.is_empty()
            && (value.sql.is_refused() || *value.ty() == Unknown || *to == Unknown && mode == Mode::Implicit)
        {
            return Sql::refused();
        }
        let from = if value.typed.text().is_some() { "this text".to_owned() } else { self.shown(value.ty()) };
        self.refuse(place(), format!("converting {from} to {}", self.shown(to)))
    }

    pub(super) fn converted(&self, value: &Operand, to: &Type, mode: Mode) -> Option<Sql> {
        let (sql, from) = (&value.sql, value.ty());
        to.spell(self.to)?;
        if value.typed.is_null() {
            return Some(if mode == Mode::Cast || self.to == SqlServer { self.cast(sql, to) } else { sql.clone() });
        }
        if let Text { length, fixed, .. } = *to {
            return self.to_text(value, length, fixed, mode);
        }
        if let Some(text) = value.typed.text() {
            return self.constant(text, to);
        }
        Some(match (from, to) {
            _ if from == to => sql.clone(),
            (_, Boolean) if from.is_numeric() => match value.typed.integer() {
                Some(constant) if self.to == SqlServer && mode == Mode::Implicit && matches!(constant, 0 | 1) => {
                    sql.clone()
                }
                Some(constant) => self.boolean(constant != 0),
                None if self.to == SqlServer => self.cast(sql, to),
                None => Sql::new(Binding::Comparison, format!("{} <> 0", sql.side())),
            },
            (Boolean, _) if *to == Type::INT => self.cast(sql, to),
            (Boolean, _) if to.is_numeric() => self.cast(&self.cast(sql, &Type::INT), to),
            (Integer { .. }, Integer { .. })
                if mode == Mode::Implicit && (value.typed.integer().is_some() || self.to != DuckDb) =>
            {
                sql.clone()
            }
            (_, Integer { .. }) if from.is_numeric() => self.cast(&self.to_whole(value)?, to),
            _ if from.is_numeric() && to.is_numeric() => self.to_fraction(value, to, mode),
            // Trino reads no number that has spaces around it.
            (Text { .. }, Integer { .. }) if self.from == SqlServer && self.to == Trino => {
                self.cast(&atom!("CASE WHEN TRIM({sql}) = '' THEN '0' ELSE TRIM({sql}) END"), to)
            }
            (Text { .. }, Integer { .. } | Decimal { .. } | Numeric) if self.to == Trino => {
                self.cast(&atom!("TRIM({sql})"), to)
            }
            // T-SQL takes a text of spaces for the integer 0.
            (Text { .. }, Integer { .. }) if self.from == SqlServer => {
                self.cast(&atom!("CASE WHEN TRIM({sql}) = '' THEN '0' ELSE {sql} END"), to)
            }
            (Text { .. }, Integer { .. }) if self.to == SqlServer => {
                self.cast(&atom!("CASE WHEN {sql} = N'' THEN N'empty' ELSE {sql} END"), to)
            }
            (Text { .. }, Integer { .. } | Decimal { .. } | Numeric | Real | Double | Uuid) => self.cast(sql, to),
            // Trino reads no date that has a time of day.
            (Text { .. }, Date) if mode == Mode::Cast && self.to == Trino => {
                self.cast(&self.cast(&iso_or_unfit(sql), &Type::INSTANT), to)
            }
            (Text { .. }, Date | Timestamp { digits: 6.. }) if mode == Mode::Cast && self.to != SqlServer => {
                self.cast(&iso_or_unfit(sql), to)
            }
            (Integer { .. }, Date | DateTime | Timestamp { .. })
                if self.from == SqlServer && value.typed.integer() == Some(0) =>
            {
                self.constant("1900-01-01", to)?
            }
            (TimestampTz { digits: has }, TimestampTz { digits }) | (Time { digits: has }, Time { digits })
                if has <= digits =>
            {
                sql.clone()
            }
            (Binary { .. } | RowVersion, Binary { fixed: false, .. }) if mode == Mode::Implicit => sql.clone(),
            (TimestampTz { .. }, _) | (_, TimestampTz { .. }) => return None,
            (_, Date) => instant_digits(from).map(|_| self.cast(sql, to))?,
            (Date, DateTime | SmallDateTime) | (SmallDateTime, DateTime) => self.cast(sql, to),
            // The timestamp of DuckDB and of Trino keeps the digits that the others round away.
            (_, &Timestamp { digits })
                if instant_digits(from)?.min(6) <= digits || !self.involves(DuckDb) && self.to != Trino =>
            {
                self.cast(sql, to)
            }
            _ => return None,
        })
    }

    /// A number with its fraction cut off or rounded, as a cast to an integer does it in its own dialect.
    fn to_whole(&self, value: &Operand) -> Option<Sql> {
        let sql = &value.sql;
        Some(match (value.ty(), self.from, self.to) {
            (Integer { .. }, ..) => sql.clone(),
            (Money | SmallMoney, ..) => atom!("ROUND({sql})"),
            (_, SqlServer, Trino) => atom!("TRUNCATE({sql})"),
            (_, SqlServer, _) => atom!("TRUNC({sql})"),
            // Both round a half to the even neighbour.
            (Real | Double, _, Postgres | DuckDb) => sql.clone(),
            (Real | Double, _, SqlServer | Trino) => atom!(
                "CASE WHEN {0} - FLOOR({sql}) = 0.5 THEN 2 * ROUND({0} / 2, 0) ELSE ROUND({sql}, 0) END",
                sql.above(Binding::Product)
            ),
            _ => self.round(value, 0)?,
        })
    }

    fn to_fraction(&self, value: &Operand, to: &Type, mode: Mode) -> Sql {
        let wanted = stored_digits(&Operand { sql: Sql::refused(), typed: to.clone().into() });
        match (stored_digits(value), wanted) {
            // Near 38 digits, each engine has its own way of uniting two decimals.
            (Some((_, has)), Some((precision, scale)))
                if mode == Mode::Implicit && has <= scale && (precision < 38 || has == scale) =>
            {
                value.sql.clone()
            }
            _ => self.cast(&value.sql, to),
        }
    }

    /// A text in quotes as a value of another type.
    fn constant(&self, text: &str, to: &Type) -> Option<Sql> {
        let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let number = text.trim_matches(' ');
        let unsigned = number.strip_prefix('-').unwrap_or(number);
        let is_number = unsigned
            .split_once('.')
            .map_or(is_digits(unsigned), |(whole, fraction)| is_digits(whole) && is_digits(fraction));
        match to {
            Boolean => match &*number.to_lowercase() {
                "1" | "true" => Some(self.boolean(true)),
                "0" | "false" => Some(self.boolean(false)),
                _ => None,
            },
            Integer { .. } => is_digits(unsigned).then(|| self.cast(&atom!("{number}"), to)),
            // PostgreSQL reads such a text with all its digits, whatever it meets.
            Decimal { scale, .. }
                if self.from == Postgres
                    && unsigned.split_once('.').is_some_and(|(_, rest)| rest.len() > usize::from(*scale)) =>
            {
                None
            }
            _ if to.is_numeric() => is_number.then(|| self.cast(&atom!("{number}"), to)),
            Uuid => (text.len() == 36 && text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-'))
                .then(|| self.cast(&self.string(text), to)),
            _ => self.time_constant(text, to),
        }
    }

    fn to_text(&self, value: &Operand, length: Option<u32>, fixed: bool, mode: Mode) -> Option<Sql> {
        let is_fixed = matches!(value.ty(), Text { fixed: true, .. });
        if mode == Mode::Implicit && is_fixed && fixed {
            return Some(value.sql.clone());
        }
        let text = self.as_text(value)?;
        let Some(length) = length.filter(|_| mode == Mode::Cast) else { return Some(text) };
        let most = match *value.ty() {
            Text { length, .. } => length,
            Boolean if self.from == SqlServer => Some(1),
            _ => stored_digits(value).map(|(precision, scale)| u32::from(precision) + if scale > 0 { 3 } else { 1 }),
        };
        let cut = match value.ty() {
            _ if most.is_some_and(|most| most <= length) => text,
            // T-SQL never cuts a number: a small integer that does not fit is a star, and any other an error.
            Integer { bits: ..=32, .. } if self.from == SqlServer => {
                atom!("CASE WHEN LENGTH({text}) > {length} THEN '*' ELSE {text} END")
            }
            ty if ty.is_numeric() && self.from == SqlServer => return Some(text),
            _ => self.end("LEFT", &text, &atom!("{length}")),
        };
        Some(match (fixed, self.to) {
            (true, DuckDb | Trino) => atom!("RPAD({cut}, {length}, ' ')"),
            (true, _) => self.cast(&cut, &Text { length: Some(length), fixed, unicode: true }),
            (false, _) => cut,
        })
    }

    /// A value as the text that its own dialect makes of it.
    pub(super) fn as_text(&self, value: &Operand) -> Option<Sql> {
        let sql = &value.sql;
        let plain = |sql: &Sql| self.cast(sql, &Type::TEXT);
        Some(match (value.ty(), self.from) {
            _ if value.typed.is_null() => plain(sql),
            (Text { length: Some(length), fixed: true, .. }, SqlServer) => atom!("RPAD({sql}, {length}, ' ')"),
            (Text { fixed: true, .. }, Postgres) => self.trim(sql, false, true),
            (Text { .. } | LegacyText { .. }, _) => sql.clone(),
            (Integer { .. }, _) => plain(sql),
            (Money | SmallMoney, _) => plain(&self.cast(sql, &Decimal { precision: 38, scale: 2 })),
            (&Decimal { precision, scale }, from) if scale < 38 && (from != DuckDb || precision > scale) => {
                plain(&self.cast(sql, &Decimal { precision: 38, scale }))
            }
            (Boolean, SqlServer) => plain(&self.cast(sql, &Type::INT)),
            (Boolean, _) if self.to == SqlServer => atom!("CASE {sql} WHEN 1 THEN N'true' WHEN 0 THEN N'false' END"),
            (Boolean, _) => plain(sql),
            (Uuid, SqlServer) => atom!("UPPER({})", plain(sql)),
            (Uuid, _) => atom!("LOWER({})", plain(sql)),
            (Date, _) => self.styled(value, &Type::TEXT, 23)?.sql,
            _ => return None,
        })
    }

    /// A count or a position, which must be an `integer` for PostgreSQL to find the function.
    pub(super) fn as_count(&self, value: &Operand) -> Option<Sql> {
        match (value.ty(), value.typed.integer()) {
            (Integer { .. }, None) if self.to == Postgres => Some(self.cast(&value.sql, &Type::INT)),
            (Integer { .. }, _) => Some(value.sql.clone()),
            _ => self
                .converted(value, &Type::INT, Mode::Cast)
                .filter(|_| self.from == SqlServer || value.typed.is_null()),
        }
    }
}
