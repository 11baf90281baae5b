//! Rows under a header, for a terminal.

use unicode_width::UnicodeWidthStr;

use crate::value::printable;

/// A long value sticks out, rather than widen every row.
const MAX_PADDED: usize = 60;

/// Each column is a name, and whether it holds numbers, which stand to the right.
pub fn grid(columns: &[(&str, bool)], rows: &[Vec<String>]) -> String {
    let header: Vec<_> = columns.iter().map(|(name, _)| printable(name)).collect();
    let rows: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    let width = |at: usize| rows.iter().chain([&header]).filter_map(|row| row.get(at)).map(|cell| cell.width()).max();
    let widths: Vec<_> = (0..columns.len()).map(|at| width(at).unwrap_or(0).min(MAX_PADDED)).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).zip(columns).map(|((cell, width), (_, is_number))| {
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            if *is_number { format!("{padding}{cell}  ") } else { format!("{cell}{padding}  ") }
        });
        format!("{}\n", cells.collect::<String>().trim_end())
    };
    let rule = widths.iter().map(|width| "-".repeat(*width)).collect();
    [&header, &rule].into_iter().chain(&rows).map(line).collect()
}
