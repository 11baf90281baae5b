//! Names, types and tables, spelled for one target.

use std::collections::HashMap;

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value, context};

use super::dialect::Dialect;
use super::{Error, duckdb, layout, postgres, sqlserver, trino};
use crate::model::derived::{OBJECT_COLUMNS, OBJECTS};
use crate::model::{Name, Naming, ObjectName, Type, Variable, Warehouse};
use crate::plan::{self, Field, Purpose, Table, TableIndex};
use crate::spec::Engine;

pub struct Writer {
    pub dialect: &'static dyn Dialect,
    pub naming: Naming,
    /// Quoted.
    pub procedure_schema: String,
    /// A hash of the parameters that every procedure takes.
    pub signature: String,
    /// The tables that are in another database.
    databases: HashMap<ObjectName, Name>,
    templates: Environment<'static>,
}

pub fn dialect_of(engine: Engine) -> &'static dyn Dialect {
    match engine {
        Engine::SqlServer => &sqlserver::SqlServer,
        Engine::Postgres => &postgres::Postgres,
        Engine::DuckDb => &duckdb::DuckDb,
        Engine::Trino => &trino::Trino,
    }
}

impl Writer {
    pub fn new(warehouse: &Warehouse, engine: Engine) -> Result<Writer, Error> {
        let dialect = dialect_of(engine);
        let mut templates = Environment::new();
        templates.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        templates.set_auto_escape_callback(|_| AutoEscape::None);
        templates.set_undefined_behavior(UndefinedBehavior::Strict);
        templates.set_debug(false);
        templates.add_filter("hang", layout::hang);
        templates.add_filter("comment", layout::comment);
        templates.add_filter("literal", |text: &str| dialect.literal(text));
        templates.add_filter("variable", |name: &str| dialect.variable(name));
        templates.add_filter("dollar_quoted", postgres::dollar_quoted);
        templates.add_filter("work", |name: &str| dialect.work_table(name));
        templates.add_filter("stage", |query: &str, name: &str| {
            dialect.stage_query(&dialect.work_table(name), query.trim_end())
        });
        templates.add_template("compare", include_str!("shared/compare.sql"))?;
        templates.add_template("record", include_str!("shared/record.sql"))?;
        for (name, source) in dialect.templates() {
            templates.add_template(name, source)?;
        }
        let parameter = |one: &Variable| format!("{} {},", one.name.lowercase(), one.ty.display(engine));
        let signature = plan::fingerprint(&warehouse.variables.iter().map(parameter).collect::<String>());
        let elsewhere = warehouse.objects.values().filter_map(|one| Some((one.name.clone(), one.database()?.clone())));
        let (naming, databases) = (warehouse.naming(engine), elsewhere.collect());
        let procedure_schema = naming.quote(&naming.shorten(&warehouse.procedure_schema));
        templates.add_global("procedure_schema", procedure_schema.clone());
        let mut writer = Writer { dialect, naming, procedure_schema, signature, databases, templates };
        let own = |name| ObjectName { schema: warehouse.procedure_schema.clone(), name: Name::new(name) };
        for (global, name) in [("objects", OBJECTS), ("object_columns", OBJECT_COLUMNS)] {
            let table = writer.object(&own(name));
            writer.templates.add_global(global, table);
        }
        writer.templates.add_global("objects_name", own(OBJECTS).to_string());
        writer.templates.add_global("now", dialect.now());
        Ok(writer)
    }

    pub fn render(&self, template: &str, context: Value) -> Result<String, Error> {
        let mut text = self.templates.get_template(template)?.render(context)?;
        text.truncate(text.trim_end().len());
        Ok(text)
    }

    pub fn name(&self, name: &Name) -> String {
        if self.naming.fits(name) { self.naming.quote(name) } else { self.naming.quote(&self.naming.shorten(name)) }
    }

    pub fn names<'a>(&self, names: impl IntoIterator<Item = &'a Name>) -> String {
        layout::list(names.into_iter().map(|name| self.name(name)))
    }

    pub fn object(&self, object: &ObjectName) -> String {
        match self.databases.get(object) {
            Some(database) => self.naming.quote_in(Some(database), object),
            None => format!("{}.{}", self.name(&object.schema), self.name(&object.name)),
        }
    }

    /// The analysis refuses a stored column whose type the target lacks, so the fallback never reaches a script.
    pub fn ty(&self, ty: &Type) -> String {
        ty.spell(self.naming.engine).map_or_else(|| ty.display(self.naming.engine), |spelling| spelling.sql)
    }

    /// Names and types, in parentheses.
    pub fn columns(&self, fields: &[Field]) -> String {
        layout::enclose(&layout::list(
            fields.iter().map(|field| format!("{} {}", self.name(&field.name), self.ty(&field.ty))),
        ))
    }

    /// For templates: `quoted` for SQL, `stored` for the catalog.
    pub fn name_context(&self, name: &Name) -> Value {
        context! { quoted => self.name(name), stored => self.naming.stored(&self.naming.shorten(name)) }
    }

    /// For templates: also `qualified`, with its schema.
    pub fn object_context(&self, object: &ObjectName) -> Value {
        context! { qualified => self.object(object), ..self.name_context(&object.name) }
    }

    pub fn table_context(&self, table: &Table) -> Value {
        let column = |field: &Field| {
            let mut text = format!("{} {}", self.name(&field.name), self.ty(&field.ty));
            if table.numbered.as_ref() == Some(&field.name) {
                text = format!("{text} {}", self.dialect.numbering(self, table));
            }
            context! { text, type => self.ty(&field.ty), name => self.name_context(&field.name), nullable => field.nullable, description => field.description.clone() }
        };
        let index = |index: &TableIndex| {
            context! {
                name => self.object_context(&index.name),
                columns => self.names(&index.columns),
                unique => index.unique,
                definition => self.create_index(table, index),
                only => self.index_filter(index),
            }
        };
        let key = self
            .primary_key(table)
            .map(|definition| context! { definition, ..self.key_context(&table.name, &table.primary_key) });
        let indexes = self.indexes(table);
        let partition = table.name.partition();
        context! {
            name => self.object_context(&table.name),
            columns => table.fields.iter().map(column).collect::<Value>(),
            first_column => table.fields.first().map(|field| self.name(&field.name)),
            key,
            indexes => indexes.map(index).collect::<Value>(),
            numbered => table.numbered.as_ref().map(|name| context! { name => self.name(name), how => self.dialect.numbering(self, table) }),
            schema => self.name_context(&table.name.schema),
            id => plan::id(&table.name),
            sequence => self.dialect.sequence(table).map(|sequence| self.object(&sequence)),
            partition => table.switched.then(|| context! {
                name => self.object_context(&partition),
                key => self.key_context(&partition, &table.primary_key),
            }),
        }
    }

    pub fn indexes<'a>(&'a self, table: &'a Table) -> impl Iterator<Item = &'a TableIndex> {
        table.indexes.iter().filter(|index| self.dialect.keeps_index(index.purpose))
    }

    /// The constraint, as it stands in CREATE TABLE or after ADD.
    pub fn primary_key(&self, table: &Table) -> Option<String> {
        (!table.primary_key.is_empty() && self.dialect.keeps_primary_key(table)).then(|| {
            let yields =
                self.dialect.clusters() && table.indexes.iter().any(|index| index.purpose == Purpose::Ordering);
            let (name, how) = (self.name(&table.name.primary_key().name), if yields { " NONCLUSTERED" } else { "" });
            format!("CONSTRAINT {name} PRIMARY KEY{how} ({})", self.on_one_line(&table.primary_key))
        })
    }

    pub fn create_index(&self, table: &Table, index: &TableIndex) -> String {
        let unique = if index.unique { "UNIQUE " } else { "" };
        let clustered = if self.dialect.clusters() && index.purpose == Purpose::Ordering { "CLUSTERED " } else { "" };
        let (name, on, columns) =
            (self.name(&index.name.name), self.object(&table.name), self.on_one_line(&index.columns));
        format!("CREATE {unique}{clustered}INDEX {name} ON {on} ({columns}){}", self.index_filter(index))
    }

    fn index_filter(&self, index: &TableIndex) -> String {
        let filter = |(column, operator): &(Name, &str)| {
            format!(" WHERE {} {operator} {}", self.name(column), self.dialect.open_end())
        };
        index.only.as_ref().map(filter).unwrap_or_default()
    }

    fn on_one_line(&self, names: &[Name]) -> String {
        names.iter().map(|name| self.name(name)).collect::<Vec<_>>().join(", ")
    }

    fn key_context(&self, table: &ObjectName, columns: &[Name]) -> Value {
        context! {
            name => self.object_context(&table.primary_key()),
            columns => self.names(columns),
            parts => columns.iter().map(|column| self.name(column)).collect::<Value>(),
        }
    }
}
