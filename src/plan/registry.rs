//! The table in which scripts record the tables that they created, and the checks that rest on it.

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::delivery::by_name;
use super::load::text;
use super::{Action, Expr, Field, Relation, Select, Source, Step, Table};
use crate::model::derived::OBJECTS;
use crate::model::{Kind, Name, Object, ObjectName, Type, Warehouse};
use crate::spec::Engine;

/// What is recorded of one table.
pub struct Entry {
    name: ObjectName,
    kind: &'static str,
    /// JSON: all that a load relies on. Columns are sorted, since their order does not matter.
    shape: String,
}

impl Entry {
    pub fn of(object: &Object, table: &Table) -> Entry {
        let mut fields: Vec<_> = table.fields.iter().collect();
        fields.sort_by_key(|field| &field.name);
        // One spelling on every engine, which also keeps the text lengths that DuckDB forgets.
        let spelled = |field: &Field| {
            format!("{}{}", field.ty.display(Engine::SqlServer), if field.nullable { "" } else { " not null" })
        };
        let columns: Map<_, _> = fields.iter().map(|field| (field.name.to_string(), spelled(field).into())).collect();
        let mut shape = json!({ "columns": columns, "key": table.primary_key });
        match &object.kind {
            Kind::Historization(history) => {
                let own = &history.history_columns;
                shape["key"] = json!(history.key);
                shape["history_columns"] = json!([own.surrogate_key, own.valid_from, own.valid_to]);
            }
            _ if table.switched => shape["switched"] = Value::Bool(true),
            _ => {}
        }
        Entry { name: object.name.clone(), kind: object.kind.noun(), shape: shape.to_string() }
    }

    /// Stands for the whole entry, so that a load can tell in one short comparison that its table is as it expects.
    fn fingerprint(&self) -> Expr {
        let digest = Sha256::digest(format!("{}\n{}\n{}", self.name, self.kind, self.shape));
        Expr::text(digest[..8].iter().map(|byte| format!("{byte:02x}")).collect::<String>())
    }
}

pub struct Registry<'a> {
    warehouse: &'a Warehouse,
    rows: Source,
    name: ObjectName,
}

impl<'a> Registry<'a> {
    pub fn of(warehouse: &'a Warehouse) -> Registry<'a> {
        let name = ObjectName { schema: warehouse.procedure_schema.clone(), name: Name::new(OBJECTS) };
        Registry { warehouse, rows: Relation::Stored(name.clone()).alias("obj"), name }
    }

    pub fn table(&self) -> Table {
        let more = [Field::required("deployed_at", Type::INSTANT), Field::new("last_run_at", Type::INSTANT)];
        let fields = entry_fields().into_iter().chain([Field::required("project", Type::TEXT)]).chain(more);
        Table { primary_key: vec![Name::new("fingerprint")], ..Table::plain(self.name.clone(), fields.collect()) }
    }

    /// Makes a second run wait or fail, whatever its isolation level, and stops a load that does not fit its table.
    pub fn lock(&self, entry: &Entry) -> [Step; 2] {
        let own_row = self.rows.get("fingerprint").equals(entry.fingerprint());
        let message = format!("{}: this load was built for another definition than the deployed one.", entry.name);
        let set = vec![(Name::new("last_run_at"), Expr::Now)];
        [
            Action::Update { target: self.rows.clone(), set, from: None, filter: own_row.clone() }
                .because("Lock the table's record, so that two runs never interleave."),
            Action::Refuse { when: self.rows.rows_where(own_row).absent(), message: vec![Expr::text(message)] }.also(),
        ]
    }

    /// Refuses a deployment that could harm what exists, and otherwise records its tables before they are created.
    pub fn claim(&self, entries: &[Entry]) -> Vec<Step> {
        let recorded = &self.rows;
        let project = Expr::text(&self.warehouse.name);
        let foreign = recorded.rows_where(recorded.get("project").op("<>", project.clone()));
        let mut steps = vec![refuse_any(
            "A procedure schema serves one project.",
            foreign,
            vec![
                Expr::text(format!("{} belongs to the project ", self.name)),
                recorded.get("project"),
                Expr::text(format!(". Give {} a procedure_schema of its own.", self.warehouse.name)),
            ],
        )];
        if entries.is_empty() {
            return steps;
        }

        let planned = Relation::Work("planned").alias("pln");
        let same_name = |other: &Source, schema: &str, name: &str| {
            let lower = |value: Expr| Expr::Call("LOWER", vec![value]);
            let same = |own: &str, theirs: &str| {
                Expr::SameKey(Box::new(lower(other.get(theirs))), Box::new(lower(planned.get(own))), text(128))
            };
            vec![same("schema_name", schema), same("object_name", name)]
        };
        let catalog = Relation::Catalog.alias("cat");
        let in_catalog = catalog.rows_where(Expr::All(same_name(&catalog, "table_schema", "table_name")));
        let is_recorded = |more: &[&str]| {
            let also = more.iter().map(|column| recorded.get(column).equals(planned.get(column)));
            Expr::All(same_name(recorded, "schema_name", "object_name").into_iter().chain(also).collect())
        };
        let superseded =
            Expr::All(vec![is_recorded(&[]), recorded.get("fingerprint").op("<>", planned.get("fingerprint"))]);
        let reshaped = planned.rows_where(in_catalog.clone().exists()).join("JOIN", recorded, superseded.clone());
        let about = |cause: Vec<Expr>| {
            [vec![planned.get("schema_name"), ".".into(), planned.get("object_name")], cause].concat()
        };
        let unrecorded = planned.rows_where(Expr::All(vec![
            planned.get("kind").op("<>", "table"),
            in_catalog.clone().exists(),
            recorded.rows_where(is_recorded(&["kind"])).absent(),
        ]));
        let mut row = by_name(&entry_fields(), &planned);
        row.extend([(Name::new("project"), project), (Name::new("deployed_at"), Expr::Now)]);
        let is_new = recorded.rows_where(is_recorded(&[])).absent();

        steps.extend([
            stage_planned(entries),
            refuse_any(
                "An operation never takes over a table that holds something else.",
                unrecorded,
                about(vec![
                    " exists, and dwhc did not create it for a ".into(),
                    planned.get("kind"),
                    ". Nothing was changed.".into(),
                ]),
            ),
            refuse_any(
                "A table that exists is never reshaped.",
                reshaped,
                about(vec![
                    " is deployed with another name, kind, key or columns, and this script does not alter tables."
                        .into(),
                    " Deployed: ".into(),
                    recorded.get("shape"),
                    " Defined: ".into(),
                    planned.get("shape"),
                ]),
            ),
            Action::Delete { target: recorded.clone(), filter: planned.rows_where(superseded).exists() }
                .because("Record the tables. One that was dropped by hand starts afresh."),
            Action::insert(recorded.relation.clone(), row, planned.rows_where(is_new)).also(),
        ]);
        steps
    }
}

fn entry_fields() -> Vec<Field> {
    let names = ["schema_name", "object_name"].map(|name| Field::required(name, Type::TEXT));
    let rest = [("kind", text(20)), ("fingerprint", text(16)), ("shape", Type::TEXT)];
    names.into_iter().chain(rest.map(|(name, ty)| Field::required(name, ty))).collect()
}

fn stage_planned(entries: &[Entry]) -> Step {
    let row = |entry: &Entry| {
        let ObjectName { schema, name } = &entry.name;
        let names = [schema, name].map(|part| Expr::Spelled(part.clone()));
        names.into_iter().chain([entry.kind.into(), entry.fingerprint(), Expr::text(&entry.shape)]).collect()
    };
    let fields = entry_fields();
    let names: Vec<_> = fields.iter().map(|field| field.name.clone()).collect();
    let query = Relation::Values(names.clone(), entries.iter().map(row).collect()).alias("pln").select_columns(&names);
    Action::Stage { table: "planned", fields, query }.because("The tables of this script.")
}

/// Fails if there is such a row, with a message made from it.
fn refuse_any(why: &str, rows: Select, message: Vec<Expr>) -> Step {
    Action::Refuse { when: rows.clone().exists(), message: vec![rows.example(Expr::Concat(message))] }.because(why)
}
