//! A warehouse on a connection: deploying it, filling its tables and running its operations.

use super::{Connection, Destination, Error, LoadTime, Result, Row, Rows, interrupt};
use crate::emit;
use crate::model::derived::LOAD_LOG;
use crate::model::{Column, Name, Naming, Object, ObjectName, Warehouse};
use crate::spec::Engine;

pub struct Session<'a> {
    /// Analysed for the connection's engine.
    warehouse: &'a Warehouse,
    connection: Box<dyn Connection>,
}

/// What the log says of one run of one operation.
pub struct Logged {
    pub outcome: String,
    /// The rows inserted, updated, closed and deleted.
    pub counts: Vec<String>,
}

impl<'a> Session<'a> {
    pub fn new(warehouse: &'a Warehouse, connection: Box<dyn Connection>) -> Self {
        Self { warehouse, connection }
    }

    /// How to write names in a query.
    pub fn naming(&self) -> Naming {
        self.warehouse.naming(self.connection.engine())
    }

    pub fn execute(&mut self, script: &str) -> Result {
        self.connection.execute(script)
    }

    pub fn query(&mut self, script: &str) -> Result<Rows> {
        self.connection.query(script)
    }

    /// Executes `deploy.sql`.
    pub fn deploy(&mut self) -> Result {
        let Rows { columns, rows } = self.query(&emit::deployment(self.warehouse, self.connection.engine())?)?;
        // A DuckDB script cannot run a statement that it has put together, so it leaves that to its caller.
        if columns.iter().any(|(name, _)| name == "views_to_drop") {
            rows.iter().flatten().flatten().try_for_each(|statement| self.execute(statement))?;
        }
        Ok(())
    }

    /// By the database's clock, which runs that a scheduler starts go by too.
    pub fn now(&mut self) -> Result<LoadTime> {
        let clock = match self.connection.engine() {
            Engine::SqlServer => "SELECT CAST(SYSUTCDATETIME() AS datetime2(6))",
            Engine::Postgres | Engine::DuckDb => "SELECT now()",
        };
        let text: String = self.query(clock)?.rows.into_iter().flatten().flatten().collect();
        text.parse().map_err(|_| Error::Unreachable(format!("the database's clock says `{text}`")))
    }

    /// Runs the operation that fills `target`. The variables are names, and values in canonical text.
    pub fn run(&mut self, target: &Object, load_time: LoadTime, variables: &[(&str, &str)]) -> Result {
        let routine = emit::routine(self.warehouse, target, self.connection.engine())?;
        self.connection.call(&routine, &[&[("load_time", &*load_time.to_string())], variables].concat())
    }

    /// The latest entry for that operation and load time.
    pub fn logged(&mut self, target: &Object, load_time: LoadTime) -> Result<Option<Logged>> {
        let literal = |text: String| emit::literal(self.connection.engine(), &text);
        let query = format!(
            "SELECT outcome, rows_inserted, rows_updated, rows_closed, rows_deleted FROM {} \
             WHERE target = {} AND load_time = {} AND outcome <> 'failed' ORDER BY ended_at DESC",
            self.own_table(LOAD_LOG),
            literal(target.name.to_string()),
            literal(load_time.to_string()),
        );
        let mut values = self.query(&query)?.rows.into_iter().take(1).flatten().flatten();
        Ok(values.next().map(|outcome| Logged { outcome, counts: values.collect() }))
    }

    /// Bulk-loads rows in place of a table's, and counts them. After any error the table has its old rows.
    ///
    /// Each row has a value in canonical text for each column. A row's own error comes back as [`Error::Input`].
    pub fn replace_rows(
        &mut self,
        table: &ObjectName,
        columns: &[&Column],
        rows: impl Iterator<Item = std::result::Result<Row, String>>,
    ) -> Result<u64> {
        let naming = self.naming();
        let columns = columns.iter().map(|column| (naming.quote(&column.name), column.ty.clone())).collect();
        let mut count = 0;
        let mut rows = rows.inspect(|_| count += 1).map(|row| interrupt::check().and(row.map_err(Error::Input)));
        self.connection.replace_rows(&Destination { table: naming.quote_object(table), columns }, &mut rows)?;
        Ok(count)
    }

    fn own_table(&self, name: &str) -> String {
        let schema = self.warehouse.procedure_schema.clone();
        self.naming().quote_object(&ObjectName { schema, name: Name::new(name) })
    }
}
