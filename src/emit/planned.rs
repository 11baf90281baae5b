//! The rows by which a script tells its helper routines what it is about to deploy.

use super::layout::{clause, indent};
use super::writer::Writer;
use crate::model::{Name, Object, ObjectName, Type, Warehouse};
use crate::plan::{self, Field, Table, TableRecord};

/// The work tables, each with its columns. Those whose names end in `:` hold numbers, and the others text.
#[rustfmt::skip]
const TABLES: [(&str, &[&str]); 6] = [
    ("project", &["name", "is_whole:"]),
    ("planned", &[
        "id", "kind", "schema_name", "object_name", "fingerprint", "shape", "keeps", "adopts:", "switched:", "owner_id",
        "definition",
    ]),
    ("planned_columns", &[
        "object_id", "sort_order:", "id", "column_name", "type_name", "is_required:", "family", "extent:", "fraction:",
        "variety:", "key_role", "fills:", "guides:",
    ]),
    ("former_names", &["object_id", "column_id", "former_id", "schema_name", "object_name"]),
    ("former_roles", &["object_id", "column_id", "key_role"]),
    ("adoption", &["object_id", "cause", "query"]),
];

/// The most rows that SQL Server takes in one VALUES list.
const ROWS_PER_INSERT: usize = 1000;

/// What a script creates, and a hash of the statements that create it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deployed {
    /// Its key in `OBJECTS`.
    pub id: String,
    pub fingerprint: String,
}

impl Deployed {
    pub fn new(name: &ObjectName, statements: &str) -> Self {
        Self { id: plan::id(name), fingerprint: plan::fingerprint(statements) }
    }
}

/// One row of `planned`.
#[derive(Default)]
struct Row<'a> {
    kind: &'a str,
    shape: String,
    keeps: &'a str,
    adopts: bool,
    switched: bool,
    owner_id: &'a str,
    definition: String,
}

impl Writer {
    /// Creates the work tables, and says which project this is and whether the script holds all of it.
    pub fn begin_plan(&self, project: &str, is_whole: bool) -> String {
        let create = |(table, columns): &(&str, &[&str])| {
            let field = |name: &&str| match name.strip_suffix(':') {
                Some(name) => Field::new(name, Type::INT),
                None if name.ends_with("id") => Field::new(name, plan::text(440)),
                None => Field::new(name, Type::TEXT),
            };
            let fields: Vec<_> = columns.iter().map(field).collect();
            self.dialect.create_work_table(self, &self.dialect.work_table(table), &fields)
        };
        let project =
            self.insert("project", vec![format!("{}, {}", self.dialect.literal(project), u8::from(is_whole))]);
        TABLES.iter().map(create).chain(project).collect::<Vec<_>>().join("\n")
    }

    pub fn plan_tables(&self) -> Vec<String> {
        TABLES.iter().map(|(table, _)| self.dialect.work_table(table)).collect()
    }

    /// A view or a procedure.
    pub fn plan_routine(&self, kind: &str, name: &ObjectName, deployed: &Deployed) -> String {
        let shape = if kind == "procedure" { self.signature.clone() } else { String::new() };
        self.insert("planned", vec![self.row(name, deployed, Row { kind, shape, ..Row::default() })]).concat()
    }

    pub fn plan_table(&self, warehouse: &Warehouse, object: &Object, table: &Table, deployed: &Deployed) -> String {
        let (record, id) = (TableRecord::of(warehouse, object), self.dialect.literal(&deployed.id));
        let adopts = object.operation().is_some_and(|operation| operation.adopt);
        let (kind, keeps, switched) = (object.kind.noun(), record.keeps.word(), table.switched);
        let row = Row { kind, shape: plan::shape(object), keeps, adopts, switched, ..Row::default() };
        let rows = [self.row(&object.name, deployed, row)].into_iter().chain(self.index_rows(table, &deployed.id));

        let text = |text: &str| self.dialect.literal(text);
        let columns = table.fields.iter().zip(&record.columns).enumerate().map(|(position, (field, column))| {
            let (name, ty, capacity) = (self.stored(&field.name), text(&self.ty(&field.ty)), &column.capacity);
            format!(
                "{id}, {}, {}, {name}, {ty}, {}, {}, {}, {}, {}, {}, {}, {}",
                position + 1,
                text(&column.id),
                u8::from(!field.nullable),
                text(&capacity.family),
                capacity.extent,
                capacity.fraction,
                capacity.variety,
                text(&column.role),
                u8::from(column.fills),
                u8::from(column.guides),
            )
        });

        let none = text("");
        let former_tables = object.renamed.from.iter().map(|former| {
            format!(
                "{id}, {none}, {}, {}, {}",
                text(&plan::id(former)),
                self.stored(&former.schema),
                self.stored(&former.name)
            )
        });
        let former_columns = object.renamed.columns.iter().map(|(column, former)| {
            format!("{id}, {}, {}, {none}, {none}", text(column.lowercase()), text(former.lowercase()))
        });
        let former_roles = record.columns.iter().flat_map(|column| {
            column.former_roles.iter().map(|role| format!("{id}, {}, {}", text(&column.id), text(role)))
        });
        let faults = plan::faults(object, table).into_iter().filter(|_| adopts).map(|(query, cause)| {
            let query = self.select(&query.named("fault")).lines().map(str::trim_start).collect::<Vec<_>>().join(" ");
            format!("{id}, {}, {}", text(cause), text(&query))
        });
        [
            self.insert("planned", rows.collect()),
            self.insert("planned_columns", columns.collect()),
            self.insert("former_names", former_tables.chain(former_columns).collect()),
            self.insert("former_roles", former_roles.collect()),
            self.insert("adoption", faults.collect()),
        ]
        .concat()
        .join("\n")
    }

    /// An index is known by a hash of all that it is built from, so that a change of any of it makes it another.
    fn index_rows(&self, table: &Table, owner_id: &str) -> Vec<String> {
        let row = |kind, name: &ObjectName, columns: &[Name], definition: String| {
            let types = table.fields_named(columns).into_iter().map(|field| (self.ty(&field.ty), field.nullable));
            let hash = plan::fingerprint(&format!("{owner_id} {definition} {:?}", types.collect::<Vec<_>>()));
            let deployed = Deployed { id: hash.clone(), fingerprint: hash };
            self.row(name, &deployed, Row { kind, owner_id, definition, ..Row::default() })
        };
        let key =
            self.primary_key(table).map(|text| row("primary key", &table.name.primary_key(), &table.primary_key, text));
        let indexes =
            self.indexes(table).map(|index| row("index", &index.name, &index.columns, self.create_index(table, index)));
        key.into_iter().chain(indexes).collect()
    }

    fn row(&self, name: &ObjectName, deployed: &Deployed, row: Row) -> String {
        let text = |text: &str| self.dialect.literal(text);
        let mut values = vec![text(&deployed.id), text(row.kind), self.stored(&name.schema), self.stored(&name.name)];
        values.extend([&deployed.fingerprint, &row.shape, row.keeps].map(text));
        values.extend([row.adopts, row.switched].map(|flag| u8::from(flag).to_string()));
        values.extend([row.owner_id, &row.definition].map(text));
        values.join(", ")
    }

    fn stored(&self, name: &Name) -> String {
        self.dialect.literal(self.naming.stored(&self.naming.shorten(name)))
    }

    fn insert(&self, table: &str, rows: Vec<String>) -> Vec<String> {
        let head = format!("INSERT INTO {} VALUES", self.dialect.work_table(table));
        let statement = |rows: &[String]| match rows {
            [row] => clause(&head, &format!("({row});")),
            _ => format!("{head}\n{};", indent(&format!("({})", rows.join("),\n(")), 4)),
        };
        rows.chunks(ROWS_PER_INSERT).map(statement).collect()
    }
}
