//! The catalog of the cluster that `scripts/trino` started, reached through `dwhc query`.

use std::cell::OnceCell;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;

use super::{Database, Outcome};

static CATALOG: Mutex<()> = Mutex::new(());

thread_local! {
    /// There is one catalog, and a test keeps it until its thread ends.
    static TURN: OnceCell<MutexGuard<'static, ()>> = const { OnceCell::new() };
}

#[derive(Clone)]
pub struct Trino {
    url: String,
}

impl Trino {
    /// Empties the catalog.
    pub fn create() -> Self {
        let url = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("target/trino/url"));
        let mut trino = Self { url: url.expect("no cluster is running. Run scripts/test --trino").trim().into() };
        TURN.with(|turn| _ = turn.get_or_init(|| CATALOG.lock().unwrap_or_else(PoisonError::into_inner)));
        let schemas = trino.query("SELECT schema_name FROM information_schema.schemata");
        let schemas = schemas.iter().filter(|schema| *schema != "information_schema");
        trino.execute(
            &schemas
                .map(|schema| format!("DROP SCHEMA \"{}\" CASCADE;", schema.replace('"', "\"\"")))
                .collect::<String>(),
        );
        trino
    }
}

impl Database for Trino {
    fn try_execute(&mut self, sql: &str) -> Outcome {
        self.try_query(sql).map(drop)
    }

    fn try_query(&mut self, sql: &str) -> Outcome<Vec<Vec<Option<String>>>> {
        // Scenarios compare times with text, which Trino does not convert.
        let sql = sql.replace("= '9999-", "= TIMESTAMP '9999-").replace("= '2024-", "= TIMESTAMP '2024-");
        let mut command = Command::new(env!("CARGO_BIN_EXE_dwhc"));
        command.args(["query", "-", "--format", "json", "--database", &self.url]).env_remove("TRINO_PASSWORD");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(sql.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        if !output.status.success() {
            return Err(String::from_utf8(output.stderr).unwrap());
        }
        // Read as YAML, a number keeps its digits.
        let rows: Vec<IndexMap<String, Option<String>>> = serde_yaml::from_slice(&output.stdout).unwrap();
        Ok(rows.into_iter().map(|row| row.into_values().collect()).collect())
    }

    /// Trino converts no text to a column's type either.
    fn fill(&mut self, table: &str, values: &str) {
        if values.is_empty() {
            return self.execute(&format!("DELETE FROM {table}"));
        }
        let columns = self.try_query(&format!("SHOW COLUMNS FROM {table}")).unwrap();
        let (names, casts): (Vec<_>, Vec<_>) = columns
            .iter()
            .map(|column| {
                let (name, ty) = (column[0].as_ref().unwrap().replace('"', "\"\""), column[1].as_ref().unwrap());
                (format!("\"{name}\""), format!("CAST(\"{name}\" AS {ty}) AS \"{name}\""))
            })
            .unzip();
        let (names, casts) = (names.join(", "), casts.join(", "));
        self.execute(&format!(
            "CREATE OR REPLACE TABLE {table} AS SELECT {casts} FROM (VALUES {values}) AS v ({names})"
        ));
    }

    fn run_client(&mut self, script: &Path) -> Outcome {
        self.try_execute(&fs::read_to_string(script).unwrap())
    }

    fn address(&mut self) -> String {
        self.url.clone()
    }

    fn another_session(&self) -> Box<dyn Database> {
        Box::new(self.clone())
    }
}
