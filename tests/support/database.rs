//! What a scenario can ask of any engine.

use std::path::Path;

/// The error is the database's own message.
pub type Outcome<T = ()> = Result<T, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Postgres,
    DuckDb,
    Trino,
}

impl Engine {
    /// As `targets` and the build folder spell it.
    pub fn name(self) -> &'static str {
        match self {
            Engine::Postgres => "postgres",
            Engine::DuckDb => "duckdb",
            Engine::Trino => "trino",
        }
    }
}

/// A session on a database of the test's own. Its time zone is not UTC, so that a local clock cannot pass for UTC.
pub trait Database: Send {
    fn try_execute(&mut self, sql: &str) -> Outcome;

    /// Each value as the engine writes it, but booleans as `true` and `false`.
    fn try_query(&mut self, sql: &str) -> Outcome<Vec<Vec<Option<String>>>>;

    /// Runs a file through the engine's stock client, in a new session.
    fn run_client(&mut self, script: &Path) -> Outcome;

    /// A second session on the same database, for as long as this one lives.
    fn another_session(&self) -> Box<dyn Database>;

    /// What `--database` takes. This session lets go of a file until its next statement.
    fn address(&mut self) -> String;

    #[track_caller]
    fn execute(&mut self, sql: &str) {
        if let Err(message) = self.try_execute(sql) {
            panic!("{message}\nin: {sql}");
        }
    }

    /// Replaces a table's rows with those of a VALUES list, which may be empty.
    #[track_caller]
    fn fill(&mut self, table: &str, values: &str) {
        let insert = if values.is_empty() { String::new() } else { format!("INSERT INTO {table} VALUES {values};") };
        self.execute(&format!("DELETE FROM {table}; {insert}"));
    }

    /// Each row as one line: `1 | text | NULL`.
    #[track_caller]
    fn query(&mut self, sql: &str) -> Vec<String> {
        let rows = self.try_query(sql).unwrap_or_else(|message| panic!("{message}\nin: {sql}"));
        let line = |row: Vec<Option<String>>| {
            row.iter().map(|value| value.as_deref().unwrap_or("NULL")).collect::<Vec<_>>().join(" | ")
        };
        rows.into_iter().map(line).collect()
    }
}
