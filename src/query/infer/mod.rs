//! The types of expressions, by each dialect's rules. A type holds every value, or it is `Unknown`.

mod arithmetic;
mod functions;

pub use arithmetic::{binary, digits};
pub use functions::{Nature, call, nature};
use sqlparser::ast::{self, DataType};

use crate::model::Type;
use crate::spec::Engine::{self, DuckDb, Postgres, SqlServer};

/// A type, with what a constant adds to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Typed {
    pub ty: Type,
    pub literal: Option<Literal>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Literal {
    Null,
    Integer(i128),
    Text(String),
}

impl From<Type> for Typed {
    fn from(ty: Type) -> Self {
        Self { ty, literal: None }
    }
}

impl Typed {
    pub const UNKNOWN: Typed = Typed { ty: Type::Unknown, literal: None };

    pub fn is_null(&self) -> bool {
        self.literal == Some(Literal::Null)
    }

    pub fn integer(&self) -> Option<i128> {
        if let Some(Literal::Integer(value)) = self.literal { Some(value) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        if let Some(Literal::Text(text)) = &self.literal { Some(text) } else { None }
    }
}

pub fn literal(value: &ast::Value, dialect: Engine) -> Typed {
    use ast::Value::*;
    let text = |text: &str, unicode: bool| {
        let ty = if dialect == SqlServer {
            varchar(u32::try_from(text.encode_utf16().count().max(text.len() * usize::from(!unicode))).ok(), unicode)
        } else {
            Type::TEXT
        };
        Typed { ty, literal: Some(Literal::Text(text.to_owned())) }
    };
    match value {
        Null => Typed { ty: if dialect == Postgres { Type::TEXT } else { Type::INT }, literal: Some(Literal::Null) },
        Boolean(_) => Type::Boolean.into(),
        Placeholder(amount)
            if dialect == SqlServer && amount.starts_with('$') && amount[1..].parse::<f64>().is_ok() =>
        {
            Type::Money.into()
        }
        Number(digits, _) => number(&digits.replace('_', ""), dialect),
        SingleQuotedString(value) | EscapedStringLiteral(value) | UnicodeStringLiteral(value) => text(value, false),
        DollarQuotedString(quoted) => text(&quoted.value, false),
        NationalStringLiteral(value) => text(value, true),
        HexStringLiteral(hex) if dialect == SqlServer => Type::Binary {
            length: u32::try_from(hex.len().div_ceil(2).max(1)).ok().filter(|&n| n <= 8000),
            fixed: false,
        }
        .into(),
        _ => Typed::UNKNOWN,
    }
}

fn number(text: &str, dialect: Engine) -> Typed {
    if text.contains(['e', 'E']) {
        return if dialect == Postgres { Type::Numeric } else { Type::Double }.into();
    }
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let precision = (whole.trim_start_matches('0').len() + fraction.len()).max(1);
    let value = text.parse::<i128>().ok();
    let ty = match value {
        _ if !whole.bytes().all(|byte| byte.is_ascii_digit()) || precision > 38 => Type::Unknown,
        Some(value) if value <= i32::MAX.into() => Type::INT,
        Some(value) if value <= i64::MAX.into() && dialect != SqlServer => Type::BIGINT,
        Some(_) if dialect == DuckDb => HUGEINT,
        _ => Type::Decimal { precision: precision as u16, scale: fraction.len() as u16 },
    };
    Typed { ty, literal: value.map(Literal::Integer) }
}

const HUGEINT: Type = Type::Integer { bits: 128, signed: true };

/// SQL Server's text of a length, which has no limit past the longest that can be stated.
fn varchar(length: Option<u32>, unicode: bool) -> Type {
    let length = length.filter(|&length| length <= if unicode { 4000 } else { 8000 });
    Type::Text { length: length.map(|length| length.max(1)), fixed: false, unicode }
}

/// The type that a cast to `written` gives.
pub fn cast(written: &DataType, dialect: Engine) -> Type {
    named(&written.to_string(), dialect)
}

fn named(written: &str, dialect: Engine) -> Type {
    let written =
        written.to_lowercase().replace(['[', ']', '"'].map(|sign| if dialect == SqlServer { sign } else { '"' }), "");
    let has_default_length =
        dialect == SqlServer && ["char", "nchar", "varchar", "nvarchar", "binary", "varbinary"].contains(&&*written);
    match Type::parse(&if has_default_length { format!("{written}(30)") } else { written.clone() }, dialect) {
        // DuckDB reads a length and forgets it.
        Ok(Type::Text { .. }) if dialect == DuckDb => Type::TEXT,
        // Outside SQL Server, `bit` is a string of bits.
        Ok(_) if dialect != SqlServer && written == "bit" => Type::Unknown,
        parsed => parsed.unwrap_or(Type::Unknown),
    }
}

/// The type of a `CASE`, a `COALESCE` or a column of a `UNION`.
pub fn common<'a>(values: impl IntoIterator<Item = &'a Typed>, dialect: Engine) -> Typed {
    let values: Vec<_> = values.into_iter().collect();
    // Outside SQL Server, a text in quotes takes the type of its neighbours.
    let has_type = |value: &&&Typed| !value.is_null() && (dialect == SqlServer || value.text().is_none());
    let mut typed = values.iter().filter(has_type).map(|&value| value.clone());
    let Some(first) = typed.next() else {
        let text = values.iter().find(|value| !value.is_null()).map(|value| value.ty.clone().into());
        return text.or(values.first().map(|&null| null.clone())).unwrap_or(Typed::UNKNOWN);
    };
    let has_text = dialect != SqlServer && values.iter().any(|value| value.text().is_some());
    match typed.fold(first, |a, b| pair(&a, &b, dialect).into()).ty {
        Type::Text { .. } if has_text => Type::TEXT,
        Type::Decimal { .. } if has_text && dialect == Postgres => Type::Numeric,
        Type::Timestamp { digits } if has_text => Type::Timestamp { digits: digits.max(6) },
        Type::TimestampTz { .. } if has_text => Type::TimestampTz { digits: 6 },
        Type::Time { .. } if has_text => Type::Time { digits: 6 },
        ty => ty,
    }
    .into()
}

fn pair(left: &Typed, right: &Typed, dialect: Engine) -> Type {
    use Type::*;
    match (&left.ty, &right.ty) {
        (a, b) if a == b => a.clone(),
        (Unknown, _) | (_, Unknown) => Unknown,
        (a, b) if a.is_numeric() && b.is_numeric() => arithmetic::common(left, right, dialect),
        (&Text { length: a, fixed: f, unicode: u }, &Text { length: b, fixed: g, unicode: v }) => {
            let length = a.zip(b).map(|(a, b)| a.max(b));
            match dialect {
                SqlServer if f && g && length <= Some(4000) => Text { length, fixed: true, unicode: u || v },
                SqlServer => varchar(length, u || v),
                _ => Text { length, fixed: false, unicode: true },
            }
        }
        (&Binary { length: a, .. }, &Binary { length: b, .. }) => {
            Binary { length: a.zip(b).map(|(a, b)| a.max(b)), fixed: false }
        }
        (&Time { digits: a }, &Time { digits: b }) => Time { digits: a.max(b) },
        (a, b) if instant_digits(a).is_some() && instant_digits(b).is_some() => {
            let digits = instant_digits(a).max(instant_digits(b)).unwrap_or(6);
            match (a, b) {
                (TimestampTz { .. }, _) | (_, TimestampTz { .. }) => TimestampTz { digits },
                (Timestamp { .. }, _) | (_, Timestamp { .. }) => Timestamp { digits },
                (DateTime, _) | (_, DateTime) => DateTime,
                _ => SmallDateTime,
            }
        }
        (Text { .. }, other) | (other, Text { .. }) if dialect == SqlServer => match other {
            Boolean | Uuid | Xml => other.clone(),
            _ if other.is_numeric() || other.is_temporal() => other.clone(),
            _ => Unknown,
        },
        (Boolean, other) | (other, Boolean) if dialect != Postgres && other.is_numeric() => other.clone(),
        _ => Unknown,
    }
}

/// The digits after the second, for a type that holds a day.
pub fn instant_digits(ty: &Type) -> Option<u8> {
    match *ty {
        Type::Date | Type::SmallDateTime => Some(0),
        Type::DateTime => Some(3),
        Type::Timestamp { digits } | Type::TimestampTz { digits } => Some(digits),
        _ => None,
    }
}

/// The type of a recursive CTE's column, from that of its first rows. Only SQL Server holds later rows to it.
pub fn recursive(anchor: &Type, dialect: Engine) -> Type {
    match (anchor, dialect) {
        (Type::Text { .. }, Postgres | DuckDb) => Type::TEXT,
        (Type::Decimal { .. }, Postgres) => Type::Numeric,
        (&Type::Decimal { scale, .. }, DuckDb) => Type::Decimal { precision: 38, scale },
        _ => anchor.clone(),
    }
}
