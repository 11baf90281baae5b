//! A DuckDB file, reached through the `duckdb` program.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use super::{Database, Outcome, tools};

const SETTINGS: &str = "SET autoinstall_known_extensions = false; SET TimeZone = 'Pacific/Chatham'";
const FINISHED: &str = "-- finished --";

pub struct DuckDb {
    folder: TempDir,
    /// Kept between statements, which saves its start. An error ends it, as it would a user's.
    session: Option<Child>,
}

impl DuckDb {
    pub fn create() -> Self {
        Self { folder: TempDir::with_prefix("dwhc-duckdb-").unwrap(), session: None }
    }

    fn start(&self, input: Stdio) -> Child {
        let mut command = Command::new(tools::duckdb());
        command.args(["-init", "/dev/null", "-batch", "-bail", "-cmd", SETTINGS, "-cmd", ".mode jsonlines"]);
        command.arg("warehouse.duckdb").current_dir(&self.folder).stdin(input).stdout(Stdio::piped());
        command.stderr(File::create(self.folder.path().join("errors")).unwrap());
        command.spawn().unwrap_or_else(|error| tools::missing(&format!("A working duckdb program ({error})")))
    }

    fn close(&mut self) {
        if let Some(mut session) = self.session.take() {
            session.wait().unwrap();
        }
    }

    /// Without the quoted statement, which may hold the very words that a test looks for.
    fn errors(&self) -> String {
        let errors = fs::read_to_string(self.folder.path().join("errors")).unwrap();
        errors.split("\nLINE ").next().unwrap_or_default().into()
    }

    /// The lines that the statements print.
    fn send(&mut self, sql: &str) -> Outcome<Vec<String>> {
        // From a file, an unfinished statement is an error; on standard input it would wait for its end.
        fs::write(self.folder.path().join("statements.sql"), sql).unwrap();
        let mut session = self.session.take().unwrap_or_else(|| self.start(Stdio::piped()));
        let request = format!(".read statements.sql\n.print '{FINISHED}'\n");
        let mut lines = Vec::new();
        if session.stdin.as_mut().unwrap().write_all(request.as_bytes()).is_ok() {
            let output = BufReader::new(session.stdout.as_mut().unwrap()).lines();
            for line in output.map(Result::unwrap) {
                if line == FINISHED {
                    self.session = Some(session);
                    return Ok(lines);
                }
                lines.push(line);
            }
        }
        session.wait().unwrap();
        Err(self.errors())
    }
}

impl Database for DuckDb {
    fn try_execute(&mut self, sql: &str) -> Outcome {
        self.send(sql).map(drop)
    }

    fn try_query(&mut self, sql: &str) -> Outcome<Vec<Vec<Option<String>>>> {
        let lines = self.send(&format!("SELECT CAST(COLUMNS(*) AS varchar) FROM ({sql}\n);"))?;
        let values = |line: &String| {
            let row: indexmap::IndexMap<String, Option<String>> = serde_json::from_str(line).unwrap();
            row.into_values().collect()
        };
        Ok(lines.iter().filter(|line| !line.is_empty()).map(values).collect())
    }

    fn run_client(&mut self, script: &Path) -> Outcome {
        self.close();
        let output = self.start(File::open(script).unwrap().into()).wait_with_output().unwrap();
        if output.status.success() { Ok(()) } else { Err(self.errors()) }
    }

    fn address(&mut self) -> String {
        self.close();
        self.folder.path().join("warehouse.duckdb").display().to_string()
    }

    fn another_session(&self) -> Box<dyn Database> {
        panic!("only one duckdb program can open a file")
    }
}

impl Drop for DuckDb {
    fn drop(&mut self) {
        self.close();
    }
}
