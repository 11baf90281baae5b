//! A table for a CSV file: the narrowest sensible types with which `dwhc run` reads every row of it.

use std::collections::HashSet;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};

use super::found::{self, Declared, Found, Relation, TypeName};
use crate::csv::{Error, Layout, Record, Rows};
use crate::model::{Column, CsvFormat, Name, ObjectName, Origin, Type};
use crate::source::Span;
use crate::spec::{DateOrder, DecimalMark};
use crate::value::{self, Notation, Problem};

/// In the order in which they are preferred. The digits of a number or a time are measured afterwards.
const CANDIDATES: [Type; 8] = [
    Type::Boolean,
    Type::BIGINT,
    Type::Numeric,
    Type::Date,
    Type::TimestampTz { digits: 7 },
    Type::Timestamp { digits: 7 },
    Type::Time { digits: 7 },
    Type::Uuid,
];
/// `NA` is not among them, since it may be Namibia.
const NULL_TEXTS: [&str; 3] = ["NULL", "\\N", "null"];
const TEXT_LENGTHS: [usize; 5] = [50, 100, 255, 1000, 4000];
/// After so many, a type is no longer tried, and the column is plainly of another.
const MAX_MISFITS: u64 = 20;
const MAX_KEY_COLUMNS: usize = 3;

/// What the values of one column have in common.
#[derive(Clone, Default)]
struct Measure {
    /// In characters, or for a number in digits before the point.
    length: usize,
    decimals: usize,
}

/// How the values of one column take to one of the [`CANDIDATES`].
#[derive(Clone, Default)]
struct Tally {
    fits: u64,
    misfits: u64,
    /// With its line.
    first_misfit: Option<(u64, String)>,
}

/// `path` is the file as its definition is to name it.
pub fn read(found: &mut Found, name: ObjectName, mut file: File, path: String) -> Result<(), Error> {
    let layout = Layout::detect(&mut file, &CsvFormat::default(), &[])?;
    let mut notes = Vec::new();
    let (mut columns, null_text) = candidates(&layout, &mut file, &mut notes)?;
    let format = CsvFormat { null_text: null_text.map(String::from), ..CsvFormat::default() };
    let (measures, key, notation) = loop {
        match measure(&mut file, &format, &columns)? {
            Ok(measured) => break measured,
            Err((index, Error::Invalid { line, message, .. })) if columns[index].ty != Type::TEXT => {
                let cause = message.split_once("`: ").map_or(&*message, |(_, cause)| cause);
                notes.push(format!("`{}` is text, because in line {line} {cause}", columns[index].name));
                columns[index].ty = Type::TEXT;
            }
            Err((_, error)) => return Err(error),
        }
    };
    if !key.is_empty() {
        let names: Vec<_> = key.iter().map(|name| format!("`{name}`")).collect();
        notes.push(format!("the key {} is a guess from these rows", names.join(", ")));
    }
    let column = |(column, measure): (&Column, &Measure)| found::Column {
        name: column.name.clone(),
        ty: Declared::Type(TypeName::plain(sized(&column.ty, measure).display(found.dialect))),
        nullable: None,
    };
    let columns = columns.iter().zip(&measures).map(column).collect();
    // A later delivery may prove nothing by itself, and `1.234` in it must still mean what it means here.
    let mut csv = vec![("path", path)];
    csv.extend((notation.decimal_mark == Some(DecimalMark::Comma)).then(|| ("decimal_mark", "comma".into())));
    csv.extend(notation.date_order.map(|order| match order {
        DateOrder::DayFirst => ("date_order", "day_first".into()),
        DateOrder::MonthFirst => ("date_order", "month_first".into()),
    }));
    csv.extend(format.null_text.map(|text| ("null_text", text)));
    notes.into_iter().for_each(|note| found.report.note(&name, note));
    found.relations.insert(name, Relation { columns, primary_key: key, csv, ..Relation::default() });
    Ok(())
}

/// Each usable column with the first type that all its values could have, and the text that stands for NULL.
fn candidates(
    layout: &Layout,
    file: &mut File,
    notes: &mut Vec<String>,
) -> Result<(Vec<Column>, Option<&'static str>), Error> {
    let mut tallies = vec![CANDIDATES.map(|_| Tally::default()); layout.header.len()];
    let (mut records, mut record, mut null_text) = (layout.records(file)?, Record::default(), None);
    while records.read(&mut record)? {
        for (tallies, text) in tallies.iter_mut().zip(record.fields()) {
            null_text = null_text.or(NULL_TEXTS.into_iter().find(|null| *null == text));
            if text.trim().is_empty() || null_text == Some(text) {
                continue;
            }
            for (tally, ty) in tallies.iter_mut().zip(&CANDIDATES).filter(|(tally, _)| tally.misfits < MAX_MISFITS) {
                if could_be(text.trim(), ty) {
                    tally.fits += 1;
                } else {
                    tally.misfits += 1;
                    tally.first_misfit.get_or_insert_with(|| (record.line, value::quote(text)));
                }
            }
        }
    }
    let names: Vec<_> = layout.header.iter().map(|name| Name::new(name)).collect();
    if names.first().is_some_and(|first| CANDIDATES.iter().any(|ty| could_be(first.as_str(), ty))) {
        notes.push(format!("line {} looks like data, and was taken for the header", layout.header_line));
    }
    let mut columns = Vec::new();
    for ((name, tallies), number) in names.iter().zip(tallies).zip(1..) {
        let fault = match name.as_str() {
            "" if tallies[0].fits + tallies[0].misfits == 0 => continue,
            "" => "it has no name",
            text if text.contains(char::is_control) => "its name holds a line break or a tab",
            _ if names.iter().filter(|other| *other == name).count() > 1 => "another one has its name",
            _ => {
                let ty = choose(name, &tallies, notes);
                let (span, description, hash_of) = (Span::default(), None, Vec::new());
                let (name, origin) = (name.clone(), Origin::Own);
                columns.push(Column { name, span, ty, nullable: true, description, hash_of, origin });
                continue;
            }
        };
        notes.push(format!("column {number} is left out, because {fault}"));
    }
    Ok((columns, null_text))
}

/// Where a few values keep a column from a type, they may be a row of totals or a typing error, and are pointed out.
fn choose(name: &Name, tallies: &[Tally], notes: &mut Vec<String>) -> Type {
    if let Some((_, ty)) = tallies.iter().zip(CANDIDATES).find(|(tally, _)| tally.fits > 0 && tally.misfits == 0) {
        return ty;
    }
    let near = tallies.iter().filter(|tally| tally.fits > tally.misfits && tally.misfits < MAX_MISFITS);
    if let Some((line, text)) = near.min_by_key(|tally| tally.misfits).and_then(|tally| tally.first_misfit.as_ref()) {
        notes.push(format!("`{name}` is text, because line {line} holds {text}"));
    }
    Type::TEXT
}

/// Stricter than reading it, since a code that looks like a number or a truth value must stay as it is written.
fn could_be(text: &str, ty: &Type) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let is_padded = digits.starts_with('0') && digits[1..].starts_with(|c: char| c.is_ascii_digit());
    let is_whole = digits.bytes().all(|byte| byte.is_ascii_digit());
    let looks_right = match ty {
        Type::Boolean => ["true", "false", "wahr", "falsch"].iter().any(|word| text.eq_ignore_ascii_case(word)),
        Type::Integer { .. } => is_whole && !is_padded,
        Type::Numeric if is_whole => !is_padded && digits.len() <= 18,
        Type::Numeric => !is_padded && !text.starts_with('+') && text.contains(['.', ',', '-', '(']),
        Type::Date => !text.contains(':') && !is_whole,
        Type::Uuid => text.contains('-'),
        _ => !is_whole,
    };
    looks_right && !matches!(value::read(text, ty, Notation::default()), Err(Problem::Unfit(_)))
}

type Measured = Result<(Vec<Measure>, Vec<Name>, Notation), (usize, Error)>;

/// Reads the file as a load would, and finds a key on the way. The inner error is that of a column.
fn measure(file: &mut File, format: &CsvFormat, columns: &[Column]) -> Result<Measured, Error> {
    let mut rows = Rows::open(file, format, &columns.iter().collect::<Vec<_>>())?;
    let mut measures = vec![Measure::default(); columns.len()];
    let key_columns =
        columns.iter().take(MAX_KEY_COLUMNS).take_while(|column| is_named_like_a_key(column.name.as_str()));
    // For each of those, the values so far of the columns up to it, for as long as they are unique.
    let mut keys: Vec<_> = key_columns.map(|_| Some(HashSet::new())).collect();
    let hasher = RandomState::new();
    while let Some(values) = rows.next_values()? {
        let values = values.into_iter().enumerate().map(|(index, value)| value.map_err(|error| (index, error)));
        let values = match values.collect::<Result<Vec<_>, _>>() {
            Ok(values) => values,
            Err(fault) => return Ok(Err(fault)),
        };
        for ((measure, column), text) in measures.iter_mut().zip(columns).zip(&values) {
            let Some(text) = text else { continue };
            let (whole, fraction) = text.split_once('.').filter(|_| !column.ty.is_text()).unwrap_or((text, ""));
            measure.length = measure.length.max(whole.encode_utf16().count());
            measure.decimals = measure.decimals.max(fraction.bytes().take_while(u8::is_ascii_digit).count());
        }
        for (last, key) in keys.iter_mut().enumerate() {
            let parts = &values[..=last];
            key.take_if(|seen| parts.contains(&None) || !seen.insert(hasher.hash_one(parts)));
        }
    }
    let width =
        keys.iter().position(|key| key.as_ref().is_some_and(|seen| !seen.is_empty())).map_or(0, |last| last + 1);
    Ok(Ok((measures, columns[..width].iter().map(|column| column.name.clone()).collect(), rows.notation())))
}

fn is_named_like_a_key(name: &str) -> bool {
    ["id", "key", "code", "no", "nr", "number"].iter().any(|word| {
        let Some((stem, end)) = name.len().checked_sub(word.len()).and_then(|at| name.split_at_checked(at)) else {
            return false;
        };
        let starts_word =
            !stem.ends_with(char::is_alphabetic) || stem.ends_with(char::is_lowercase) && end != *word || end == "ID";
        end.eq_ignore_ascii_case(word) && starts_word
    })
}

/// With room for later deliveries.
fn sized(ty: &Type, &Measure { length, decimals }: &Measure) -> Type {
    let digits = decimals.max(6) as u8;
    match ty {
        Type::Integer { .. } if length <= 8 => Type::INT,
        Type::Numeric => match (length + 2 + decimals.max(2), decimals.max(2) as u16) {
            (..=18, scale) => Type::Decimal { precision: 18, scale },
            (..=38, scale) => Type::Decimal { precision: 38, scale },
            _ => Type::Double,
        },
        Type::Time { .. } => Type::Time { digits },
        Type::Timestamp { .. } => Type::Timestamp { digits },
        Type::TimestampTz { .. } => Type::TimestampTz { digits },
        Type::Text { .. } => {
            let length = TEXT_LENGTHS.into_iter().find(|limit| *limit >= 2 * length).map(|limit| limit as u32);
            Type::Text { length, fixed: false, unicode: true }
        }
        other => other.clone(),
    }
}
