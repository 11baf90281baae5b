//! Telling which engine a script was written for.

use std::collections::HashSet;

use crate::spec::Engine::{self, DuckDb, Postgres, SqlServer};

/// Words that speak for some engines, and how strongly.
#[rustfmt::skip]
const MARKS: &[(&[Engine], usize, &[&str])] = &[
    (&[SqlServer], 3, &["dbo", "nonclustered", "clustered", "ansi_nulls", "uniqueidentifier", "datetime2", "setvar"]),
    (&[SqlServer], 1, &["nvarchar", "nchar", "ntext", "smalldatetime", "datetimeoffset", "getdate", "rowversion"]),
    (&[Postgres], 3, &["pg_catalog", "plpgsql", "serial", "bigserial", "regclass", "jsonb", "client_encoding"]),
    (&[Postgres], 1, &["bytea", "public"]),
    (&[Postgres, DuckDb], 1, &["timestamp", "timestamptz", "boolean", "bool", "uuid", "enum", "varying", "nextval"]),
    (&[DuckDb], 3, &["hugeint", "ubigint", "uinteger", "utinyint", "usmallint", "struct", "timestamp_ns"]),
];

/// The engine that the scripts' words speak for, and among equals the `usual` one. The error names a foreign product.
pub fn detect<'a>(scripts: impl Iterator<Item = &'a str>, usual: Option<Engine>) -> Result<Engine, &'static str> {
    let (mut seen, mut has_tsql_syntax, mut has_other_syntax) = (HashSet::<&str>::new(), false, false);
    for line in scripts.flat_map(definition_lines) {
        let line = line.to_lowercase();
        if line.starts_with("create table") && line.contains('`') || line.starts_with(") engine") {
            return Err("MySQL");
        }
        let line = line.split("--").next().unwrap_or_default();
        let code: String = line.split('\'').step_by(2).collect();
        let has = |parts: &[&str]| parts.iter().any(|part| code.contains(part));
        has_tsql_syntax |= code.trim() == "go" || has(&["table [", "view [", "].[", "(max)", "identity(1"]);
        has_other_syntax |= has(&["$$", "table if not exists", "or replace"]);
        for word in code.split(|c: char| !c.is_alphanumeric() && c != '_') {
            if word == "varchar2" {
                return Err("Oracle");
            }
            seen.extend(MARKS.iter().flat_map(|(.., words)| *words).find(|mark| **mark == word));
        }
    }
    let score = |engine: Engine| {
        let marks = MARKS.iter().filter(|(engines, ..)| engines.contains(&engine));
        let words = marks.map(|(_, weight, words)| weight * words.iter().filter(|word| seen.contains(*word)).count());
        words.sum::<usize>() + 6 * usize::from(if engine == SqlServer { has_tsql_syntax } else { has_other_syntax })
    };
    let ranked = [DuckDb, Postgres, SqlServer].into_iter().max_by_key(|&one| (score(one), Some(one) == usual));
    Ok(ranked.unwrap_or(SqlServer))
}

/// Without most comments and rows of data, which may hold any word.
fn definition_lines(script: &str) -> impl Iterator<Item = &str> {
    let mut is_in_data = false;
    script.lines().map(str::trim).filter(move |line| {
        let starts = |word: &str| line.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
        is_in_data = (is_in_data && *line != "\\.") || line.ends_with("FROM stdin;");
        !is_in_data && !["--", "/*", "*", "insert "].into_iter().any(starts)
    })
}
