//! Finding a file's encoding, separator and header.

use std::cmp::Reverse;
use std::io::{Cursor, Read, Seek};

use encoding_rs::{Encoding, UTF_8};

use super::Error;
use super::encoding::{self, Chars};
use super::records::{Record, Records};
use crate::model::{CsvFormat, Name};

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// The header is looked for within both of these.
const SAMPLE_LINES: u64 = 100;
const SAMPLE_BYTES: usize = 256 << 10;

#[derive(Clone, Debug)]
pub struct Layout {
    pub encoding: &'static Encoding,
    /// A file of one column has none.
    pub separator: Option<char>,
    /// A space follows each separator of the header, and so belongs to the separator in the rows too.
    pub is_spaced: bool,
    /// From 1. The lines above it are titles.
    pub header_line: u64,
    /// Without the spaces around them.
    pub header: Vec<String>,
}

impl Layout {
    /// Detects what is not stated. The header is the line that holds most of the `expected` names; among equals, and
    /// with none expected, it is the first one that is as wide as the rows usually are.
    pub fn detect(file: &mut (impl Read + Seek), stated: &CsvFormat, expected: &[Name]) -> Result<Self, Error> {
        let encoding = encoding::detect(file, stated.encoding)?;
        let mut lines = sample(Chars::new(file, encoding)?, stated.header_line.unwrap_or(1))?;
        let declared = lines.first().and_then(|(_, text)| declared_separator(text));
        lines.drain(..usize::from(declared.is_some()));
        let separators = stated.separator.or(declared).map_or(SEPARATORS.to_vec(), |one| vec![one]);
        let mut candidates = Vec::new();
        for &separator in &separators {
            let rows: Vec<_> = (0..lines.len()).filter_map(|at| first_record(&lines[at..], separator)).collect();
            let as_wide = |width| rows.iter().filter(|row| row.width() == width).count();
            for row in rows.iter().filter(|row| stated.header_line.is_none_or(|line| line == row.line)) {
                let header: Vec<_> = row.fields().map(|name| name.trim().to_owned()).collect();
                let names: std::collections::HashSet<_> = header.iter().map(|name| Name::new(name)).collect();
                let known = expected.iter().filter(|name| names.contains(name)).count();
                let filled = header.iter().filter(|name| !name.is_empty()).count();
                let is_full = filled > 1 && filled * 2 > header.len();
                // A name that fills its line is whole under every separator, and then the first such line wins.
                let likeness = if known > 0 && filled == 1 { 0 } else { as_wide(row.width()) };
                let rank = (known, is_full, likeness, Reverse(row.line), filled);
                let separator = (header.len() > 1 || separators.len() == 1).then_some(separator);
                let is_spaced = header.len() > 1 && row.fields().skip(1).all(|name| name.starts_with(' '));
                candidates.push((rank, Layout { encoding, separator, is_spaced, header_line: row.line, header }));
            }
        }
        let best = candidates.into_iter().min_by_key(|(rank, _)| Reverse(*rank));
        let help = "a delivery with no rows still needs the line with its columns' names";
        best.map(|(_, layout)| layout)
            .ok_or_else(|| Error::new(stated.header_line.unwrap_or(1), "there is no header", help))
    }

    /// The records below the header.
    pub fn records<R: Read + Seek>(&self, file: R) -> Result<Records<R>, Error> {
        let mut chars = Chars::new(file, self.encoding)?;
        while chars.line < self.header_line && chars.read()?.is_some() {}
        let mut records = Records { chars, separator: self.separator, is_spaced: self.is_spaced };
        records.read(&mut Record::default())?;
        Ok(records)
    }
}

/// The lines that are not blank, from `first` on, with their numbers.
fn sample(mut chars: Chars<impl Read + Seek>, first: u64) -> Result<Vec<(u64, String)>, Error> {
    let (mut lines, mut bytes) = (Vec::<(u64, String)>::new(), 0);
    while chars.line < first.saturating_add(SAMPLE_LINES) && bytes < SAMPLE_BYTES {
        let line = chars.line;
        let Some(next) = chars.read()? else { break };
        if line < first || matches!(next, '\r' | '\n') {
            continue;
        }
        bytes += next.len_utf8();
        match lines.last_mut() {
            Some((last, text)) if *last == line => text.push(next),
            _ => lines.push((line, next.into())),
        }
    }
    lines.retain(|(_, text)| !text.trim().is_empty());
    Ok(lines)
}

/// Excel's `sep=;`.
fn declared_separator(line: &str) -> Option<char> {
    let (key, value) = line.trim_matches('"').split_once('=')?;
    let separator = value.chars().next()?;
    (key.eq_ignore_ascii_case("sep") && value.trim_end_matches(' ').chars().all(|c| c == separator))
        .then_some(separator)
}

/// The record that starts on the first of these lines. Each line is tried alone, since a title follows no rules.
fn first_record(lines: &[(u64, String)], separator: char) -> Option<Record> {
    const LINES_OF_A_HEADER: usize = 8;
    let (line, first) = lines.first()?;
    let spanned = if first.matches('"').count().is_multiple_of(2) { 1 } else { LINES_OF_A_HEADER };
    let text: Vec<_> = lines.iter().take(spanned).map(|(_, text)| text.as_str()).collect();
    let chars = Chars::new(Cursor::new(text.join("\n")), UTF_8).ok()?;
    let mut record = Record::default();
    let is_there =
        Records { chars, separator: Some(separator), is_spaced: false }.read(&mut record).ok()? && record.line == 1;
    record.line = *line;
    is_there.then_some(record)
}
