//! A file's records as the rows of a table.

use std::io::{Read, Seek};

use super::records::{Record, Records};
use super::{Error, Layout};
use crate::diagnostic::closest;
use crate::model::{Column, CsvFormat, Name, Type};
use crate::spec::{DateOrder, DecimalMark};
use crate::value::{self, Notation, Problem, quote};

type Value = Result<Option<String>, Error>;

/// Each row has the canonical text of every column, in the order in which the columns were given.
pub struct Rows<'a, R> {
    pub layout: Layout,
    records: Records<R>,
    record: Record,
    fields: Vec<Field<'a>>,
    null_text: Option<&'a str>,
}

/// Where a column stands in the file, and how it is written there.
struct Field<'a> {
    column: &'a Column,
    index: usize,
    decimal_mark: Option<Finding<DecimalMark>>,
    date_order: Option<Finding<DateOrder>>,
}

#[derive(Clone, Copy)]
struct Finding<T> {
    value: T,
    /// The line that proves it, unless it is stated.
    line: Option<u64>,
}

impl<'a, R: Read + Seek> Rows<'a, R> {
    /// Reads the file through once, since its last value may be the one that tells how the first is meant.
    pub fn open(mut file: R, stated: &'a CsvFormat, columns: &[&'a Column]) -> Result<Self, Error> {
        let names: Vec<_> = columns.iter().map(|column| column.name.clone()).collect();
        let layout = Layout::detect(&mut file, stated, &names)?;
        let field = |column: &&'a Column| {
            Ok(Field {
                column,
                index: position(&layout, &column.name, &names)?,
                decimal_mark: stated.decimal_mark.map(|value| Finding { value, line: None }),
                date_order: stated.date_order.map(|value| Finding { value, line: None }),
            })
        };
        let mut fields = columns.iter().map(field).collect::<Result<Vec<_>, Error>>()?;
        survey(&layout, layout.records(&mut file)?, &mut fields)?;
        share(&mut fields, |field| &mut field.decimal_mark);
        share(&mut fields, |field| &mut field.date_order);
        let (records, null_text) = (layout.records(file)?, stated.null_text.as_deref());
        Ok(Self { layout, records, record: Record::default(), fields, null_text })
    }

    /// What holds for all of its columns.
    pub fn notation(&self) -> Notation {
        fn common<T: Copy + PartialEq>(mut found: impl Iterator<Item = Finding<T>>) -> Option<T> {
            found.next().map(|first| first.value).filter(|first| found.all(|other| other.value == *first))
        }
        Notation {
            decimal_mark: common(self.fields.iter().filter_map(|field| field.decimal_mark)),
            date_order: common(self.fields.iter().filter_map(|field| field.date_order)),
        }
    }

    /// The next row, with an outcome for each of its columns.
    pub fn next_values(&mut self) -> Result<Option<Vec<Value>>, Error> {
        let is_there = self.records.read(&mut self.record)?;
        Ok(is_there.then(|| self.fields.iter().map(|field| self.value(field)).collect()))
    }

    fn value(&self, field: &Field) -> Value {
        let (Column { name, ty, nullable, .. }, text) = (field.column, unwrap_formula(self.record.field(field.index)));
        let error = |message: &str, help: &str| {
            Error::new(self.record.line_of(field.index), format!("column `{name}`: {message}"), help)
        };
        let bare = if ty.is_text() { text } else { text.trim() };
        if bare.is_empty() || Some(bare) == self.null_text {
            let help = "fill it in, or remove `not null` from the column";
            return if *nullable { Ok(None) } else { Err(error("there is no value, but it is `not null`", help)) };
        }
        // Where commas separate the fields, a point is a decimal point unless the file shows otherwise.
        let is_plain = self.layout.separator == Some(',') && !text.contains(',') && !is_count(ty);
        let notation = Notation {
            decimal_mark: field.decimal_mark.map(|found| found.value).or(is_plain.then_some(DecimalMark::Point)),
            date_order: field.date_order.map(|found| found.value),
        };
        let read = value::read(text, ty, notation);
        read.map(Some).map_err(|problem| error(&problem.about(text), &field.advice(&problem, bare)))
    }
}

impl<R: Read + Seek> Iterator for Rows<'_, R> {
    type Item = Result<Vec<Option<String>>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        match self.records.read(&mut self.record) {
            Ok(is_there) => is_there.then(|| self.fields.iter().map(|field| self.value(field)).collect()),
            Err(error) => Some(Err(error)),
        }
    }
}

impl Field<'_> {
    fn advice(&self, problem: &Problem, text: &str) -> String {
        let ty = &self.column.ty;
        let (key, values, finding) = if ty.is_numeric() {
            ("decimal_mark", "`point` or `comma`", self.decimal_mark.map(|found| found.line))
        } else {
            ("date_order", "`day_first` or `month_first`", self.date_order.map(|found| found.line))
        };
        let reads_alone = value::read(text, ty, Notation::default()).is_ok();
        match (problem, finding) {
            (Problem::Ambiguous(..), _) => format!("say which in `csv: {{path: ..., {key}: ...}}`, with {values}"),
            (_, Some(Some(line))) if reads_alone => format!("line {line} is written that way; write every value alike"),
            (_, Some(None)) if reads_alone => format!("correct the value, or the table's `{key}`"),
            _ if !ty.is_text() && ["null", "\\n", "na", "n/a", "#n/a", "-"].contains(&&*text.to_lowercase()) => {
                format!("if it stands for no value, write `csv: {{path: ..., null_text: '{text}'}}`")
            }
            _ => "correct the value, or change the column's type".into(),
        }
    }
}

/// In such a column `1.000` is as likely a thousand as one.
fn is_count(ty: &Type) -> bool {
    matches!(ty, Type::Integer { .. } | Type::Decimal { scale: 0, .. })
}

/// `="007"` is how exports keep Excel from dropping the zeros.
fn unwrap_formula(text: &str) -> &str {
    let inner = text.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|inner| inner.bytes().all(|byte| byte.is_ascii_digit())).unwrap_or(text)
}

fn position(layout: &Layout, name: &Name, all: &[Name]) -> Result<usize, Error> {
    let header = &layout.header;
    let error = |message: String, help: String| Err(Error::new(layout.header_line, message, help));
    let mut found = header.iter().enumerate().filter(|(_, written)| Name::new(written) == *name);
    match (found.next(), found.next()) {
        (Some((index, _)), None) => Ok(index),
        (Some(_), Some(_)) => {
            error(format!("the header has the column `{name}` twice"), "rename one of the two".into())
        }
        (None, _) => {
            let spare = header.iter().filter(|written| !all.contains(&Name::new(written)));
            let help = match closest(name.as_str(), spare) {
                Some(meant) => format!("it has {}; give both the same name", quote(meant)),
                None => format!(
                    "it has {}; if this is not the header, state `header_line` or `separator` under `csv`",
                    header.iter().take(12).map(|name| quote(name)).collect::<Vec<_>>().join(", ")
                ),
            };
            error(format!("the header has no column `{name}`"), help)
        }
    }
}

/// Checks the shape of every row, and notes the first value of each column that proves its notation.
fn survey(layout: &Layout, mut records: Records<impl Read + Seek>, fields: &mut [Field]) -> Result<(), Error> {
    let named = layout.header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    let (mut record, mut first) = (Record::default(), None);
    while records.read(&mut record)? {
        let (line, width) = (record.line, record.width());
        // Some programs end every row with a separator. In just some rows, it means that their fields have shifted.
        let (first_line, usual) = *first.get_or_insert((line, width));
        let has_stray = record.fields().skip(layout.header.len()).any(|field| !field.trim().is_empty());
        let is_uneven = width != usual && width.max(usual) > layout.header.len();
        if width < named || has_stray || is_uneven {
            let is_first = width >= named && width < usual;
            let (line, width) = if is_first { (first_line, usual) } else { (line, width) };
            let help = match width < named {
                true => "give every row all its fields, and remove any notes or totals below the rows",
                false => "put a value that holds the separator between quotes",
            };
            let message = format!("the header has {} fields, and this row has {width}", layout.header.len());
            return Err(Error::new(line, message, help));
        }
        let names = record.fields().map(|name| name.trim_start_matches('\u{feff}').trim());
        if named > 1 && names.zip(&layout.header).all(|(one, other)| one == other) {
            return Err(Error::new(line, "this row repeats the header", "remove it"));
        }
        for field in fields.iter_mut().filter(|field| field.decimal_mark.is_none() || field.date_order.is_none()) {
            let shown = Notation::shown_by(record.field(field.index), &field.column.ty);
            let line = Some(line);
            field.decimal_mark = field.decimal_mark.or(shown.decimal_mark.map(|value| Finding { value, line }));
            field.date_order = field.date_order.or(shown.date_order.map(|value| Finding { value, line }));
        }
    }
    Ok(())
}

/// A column that proves nothing follows the others, if those agree.
fn share<'a, T: Copy + PartialEq>(
    fields: &mut [Field<'a>],
    part: impl for<'b> Fn(&'b mut Field<'a>) -> &'b mut Option<Finding<T>>,
) {
    let found: Vec<_> = fields.iter_mut().filter_map(|field| *part(field)).collect();
    if let Some(first) = found.first().filter(|first| found.iter().all(|other| other.value == first.value)) {
        fields.iter_mut().for_each(|field| _ = part(field).get_or_insert(*first));
    }
}
