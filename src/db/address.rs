//! Where a database is, as the user names it.

use std::fmt;
use std::path::PathBuf;

use super::duckdb::DuckDb;
use super::{Connection, Error, Result};
use crate::spec::Engine;

/// It shows itself without its password.
pub enum Address {
    Memory,
    File(PathBuf),
}

impl Address {
    pub fn parse(text: &str) -> Result<Self> {
        if text.to_lowercase().ends_with(".duckdb") {
            return Ok(Address::File(text.into()));
        }
        Err(Error::Unreachable("a database is a .duckdb file".into()))
    }

    pub fn engine(&self) -> Engine {
        Engine::DuckDb
    }

    /// Creates a DuckDB file that does not exist.
    pub fn connect(&self) -> Result<Box<dyn Connection>> {
        Ok(match self {
            Address::Memory => Box::new(DuckDb::open(None)?),
            Address::File(path) => Box::new(DuckDb::open(Some(path))?),
        })
    }

    /// Lends a new, empty database: one on this server, which is dropped afterwards, or else DuckDB in memory.
    pub fn with_scratch<T>(&self, work: impl FnOnce(Box<dyn Connection>) -> T) -> Result<T> {
        Ok(work(Address::Memory.connect()?))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Address::Memory => f.write_str("DuckDB in memory"),
            Address::File(path) => path.display().fmt(f),
        }
    }
}
