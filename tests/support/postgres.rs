//! A database in one throw-away PostgreSQL cluster, which all tests of a process share.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use postgres::types::Type;
use postgres::{Client, NoTls, SimpleQueryMessage};

use super::{Database, Outcome, tools};

struct Cluster {
    port: u16,
    /// Removes the cluster once its standard input closes, which happens however this process ends.
    _keeper: Child,
}

static CLUSTER: LazyLock<Outcome<Cluster>> = LazyLock::new(Cluster::start);

impl Cluster {
    fn start() -> Outcome<Self> {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut command = Command::new("sh");
        command.args(["-c", include_str!("cluster.sh"), "cluster"]).arg(tools::postgres()).arg(port.to_string());
        // A group of its own keeps Ctrl-C from reaching the keeper before it has cleaned up.
        command.current_dir("/").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).process_group(0);
        if id(&["-u"]) == 0 {
            // PostgreSQL refuses to run as root.
            command.uid(id(&["-u", "nobody"])).gid(id(&["-g", "nobody"])).env_remove("TMPDIR");
        }
        let mut keeper = command.spawn().unwrap();
        let mut said = String::new();
        for line in BufReader::new(keeper.stdout.take().unwrap()).lines().map(Result::unwrap) {
            if line == "ready" {
                return Ok(Self { port, _keeper: keeper });
            }
            said += &(line + "\n");
        }
        keeper.wait().unwrap();
        Err(said)
    }
}

fn id(arguments: &[&str]) -> u32 {
    let output = Command::new("id").args(arguments).output().unwrap();
    String::from_utf8_lossy(&output.stdout).trim().parse().unwrap()
}

fn url(database: &str) -> String {
    let cluster = CLUSTER.as_ref().unwrap_or_else(|log| panic!("PostgreSQL did not start:\n{log}"));
    format!("postgres://dwhc@127.0.0.1:{}/{database}", cluster.port)
}

/// For a command that creates databases of its own.
pub fn server_url() -> String {
    url("postgres")
}

pub struct Postgres {
    database: String,
    client: Client,
    owns_database: bool,
}

impl Postgres {
    pub fn create() -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        tools::postgres(); // so that every test says what is missing, and not only the first
        let database = format!("test_{}", COUNT.fetch_add(1, Ordering::Relaxed));
        Self::connect("postgres").execute(&format!("CREATE DATABASE {database}"));
        let mut session = Self::connect(&database);
        session.owns_database = true;
        session
    }

    fn connect(database: &str) -> Self {
        let client = Client::connect(&url(database), NoTls).unwrap();
        Self { database: database.into(), client, owns_database: false }
    }

    /// The message alone: its context would quote the statement, and with it the words that a test looks for.
    fn refused(&mut self, error: postgres::Error) -> String {
        let _ = self.client.batch_execute("ROLLBACK");
        error.as_db_error().map_or_else(|| error.to_string(), |error| error.message().into())
    }
}

impl Database for Postgres {
    fn try_execute(&mut self, sql: &str) -> Outcome {
        self.client.batch_execute(sql).map_err(|error| self.refused(error))
    }

    fn try_query(&mut self, sql: &str) -> Outcome<Vec<Vec<Option<String>>>> {
        let statement = self.client.prepare(sql).map_err(|error| self.refused(error))?;
        let messages = self.client.simple_query(sql).map_err(|error| self.refused(error))?;
        let rows = messages.iter().filter_map(|message| {
            let SimpleQueryMessage::Row(row) = message else { return None };
            let values = statement.columns().iter().enumerate().map(|(position, column)| {
                let text = row.get(position)?;
                Some(if *column.type_() == Type::BOOL { (text == "t").to_string() } else { text.into() })
            });
            Some(values.collect())
        });
        Ok(rows.collect())
    }

    fn run_client(&mut self, script: &Path) -> Outcome {
        let mut psql = Command::new(tools::postgres().join("psql"));
        psql.args(["--no-psqlrc", "-v", "ON_ERROR_STOP=1", "--dbname", &url(&self.database), "--file"]).arg(script);
        let output = psql.output().unwrap();
        if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
    }

    fn address(&mut self) -> String {
        url(&self.database)
    }

    fn another_session(&self) -> Box<dyn Database> {
        Box::new(Self::connect(&self.database))
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if self.owns_database {
            // It only frees the disk early, so a failure can be ignored.
            let _ = Self::connect("postgres").try_execute(&format!("DROP DATABASE {} WITH (FORCE)", self.database));
        }
    }
}
