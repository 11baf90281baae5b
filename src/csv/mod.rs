//! CSV files as people save them, read in constant memory.
//!
//! [`Layout`] finds how a file is laid out and gives its records as text. [`Rows`] reads those as a table's columns.

mod encoding;
mod layout;
mod records;
mod rows;
#[cfg(test)]
mod tests;

use std::{fmt, io};

pub use encoding::wide_or_marked;
pub use layout::Layout;
pub use records::Record;
pub use rows::Rows;

#[derive(Debug)]
pub enum Error {
    Io(io::Error),
    /// The file's content is at fault.
    Invalid {
        /// From 1.
        line: u64,
        message: String,
        help: String,
    },
}

impl Error {
    fn new(line: u64, message: impl Into<String>, help: impl Into<String>) -> Self {
        Error::Invalid { line, message: message.into(), help: help.into() }
    }

    /// The whole message, for the file of this name.
    pub fn in_file(&self, name: impl fmt::Display) -> String {
        match self {
            Error::Io(error) => format!("{name}: {error}"),
            Error::Invalid { line, message, help } => format!("{name}:{line}: {message}\n  help: {help}"),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Error::Io(error)
    }
}
