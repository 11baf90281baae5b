//! Names, types and tables, spelled for one target.

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value, context};

use super::dialect::Dialect;
use super::{Error, duckdb, layout, postgres, sqlserver};
use crate::model::{Name, Naming, ObjectName, Type, Warehouse};
use crate::plan::{Field, Purpose, Table, TableIndex};
use crate::spec::Engine;

pub struct Writer {
    pub dialect: &'static dyn Dialect,
    pub naming: Naming,
    templates: Environment<'static>,
}

pub fn dialect_of(engine: Engine) -> &'static dyn Dialect {
    match engine {
        Engine::SqlServer => &sqlserver::SqlServer,
        Engine::Postgres => &postgres::Postgres,
        Engine::DuckDb => &duckdb::DuckDb,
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
        for (name, source) in dialect.templates() {
            templates.add_template(name, source)?;
        }
        let mut writer = Writer { dialect, naming: warehouse.naming(engine), templates };
        let schema = writer.name(&warehouse.procedure_schema);
        writer.templates.add_global("procedure_schema", schema);
        writer.templates.add_global("now", dialect.now());
        Ok(writer)
    }

    pub fn render(&self, template: &str, context: Value) -> Result<String, Error> {
        let mut text = self.templates.get_template(template)?.render(context)?;
        text.truncate(text.trim_end().len());
        Ok(text)
    }

    pub fn name(&self, name: &Name) -> String {
        self.naming.quote(&self.naming.shorten(name))
    }

    pub fn names<'a>(&self, names: impl IntoIterator<Item = &'a Name>) -> String {
        layout::list(names.into_iter().map(|name| self.name(name)))
    }

    pub fn object(&self, object: &ObjectName) -> String {
        format!("{}.{}", self.name(&object.schema), self.name(&object.name))
    }

    /// The analysis refuses a stored column whose type the target lacks, so the fallback never reaches a script.
    pub fn ty(&self, ty: &Type) -> String {
        ty.spell(self.naming.engine).map_or_else(|| ty.display(self.naming.engine), |spelling| spelling.sql)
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
            context! { text, nullable => field.nullable, description => field.description.clone() }
        };
        let index = |index: &TableIndex| {
            let only = |(column, operator): &(Name, &str)| {
                format!("{} {operator} {}", self.name(column), self.dialect.open_end())
            };
            context! {
                name => self.object_context(&index.name),
                columns => self.names(&index.columns),
                unique => index.unique,
                only => index.only.as_ref().map(only),
                orders_rows => index.purpose == Purpose::Ordering,
            }
        };
        let key = (!table.primary_key.is_empty()).then(|| self.key_context(&table.name, &table.primary_key));
        let indexes = table.indexes.iter().filter(|index| self.dialect.keeps_index(index.purpose));
        let partition = table.name.partition();
        context! {
            name => self.object_context(&table.name),
            columns => table.fields.iter().map(column).collect::<Value>(),
            first_column => table.fields.first().map(|field| self.name(&field.name)),
            key,
            indexes => indexes.map(index).collect::<Value>(),
            sequence => self.dialect.sequence(table).map(|sequence| self.object(&sequence)),
            partition => table.switched.then(|| context! {
                name => self.object_context(&partition),
                key => self.key_context(&partition, &table.primary_key),
            }),
        }
    }

    fn key_context(&self, table: &ObjectName, columns: &[Name]) -> Value {
        context! {
            name => self.object_context(&table.primary_key()),
            columns => self.names(columns),
            parts => columns.iter().map(|column| self.name(column)).collect::<Value>(),
        }
    }
}
