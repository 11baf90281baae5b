//! What surrounds every operation: the lock, the load time and the log.

use super::delivery::Delivery;
use super::registry::Registry;
use super::{Action, Expr, Field, Relation, Select, Step, Table, Variable, historize, persist};
use crate::model::derived::LOAD_LOG;
use crate::model::{Kind, Name, Object, ObjectName, PersistingType, Type, Warehouse};

pub const LOAD_TIME: Variable = Variable { name: "load_time", ty: Type::INSTANT };
const STARTED_AT: Variable = Variable { name: "started_at", ty: Type::INSTANT };
pub(super) const OUTCOME: Variable = Variable { name: "outcome", ty: text(9) };
pub(super) const ROWS_INSERTED: Variable = Variable::count("rows_inserted");
pub(super) const ROWS_UPDATED: Variable = Variable::count("rows_updated");
pub(super) const ROWS_CLOSED: Variable = Variable::count("rows_closed");
pub(super) const ROWS_DELETED: Variable = Variable::count("rows_deleted");
const COUNTS: [Variable; 4] = [ROWS_INSERTED, ROWS_UPDATED, ROWS_CLOSED, ROWS_DELETED];

pub const fn text(length: u32) -> Type {
    Type::Text { length: Some(length), fixed: false, unicode: true }
}

/// One operation. `before`, `body` and `after` are one transaction.
pub struct Load {
    /// With their first values. The caller gives [`LOAD_TIME`].
    pub variables: Vec<(Variable, Expr)>,
    pub before: Vec<Step>,
    /// The part that a manual routine replaces.
    pub body: Vec<Step>,
    pub after: Vec<Step>,
    /// Runs after the rollback, on an engine that can catch an error.
    pub on_failure: Step,
    pub is_manual: bool,
}

impl Load {
    /// `None` for an object that is no operation's target.
    pub fn of(warehouse: &Warehouse, object: &Object) -> Option<Load> {
        let operation = object.operation()?;
        let table = Table::of(object)?;
        let delivery = Delivery { target: &object.name, source: warehouse.objects.get(&operation.source)? };
        let (body, is_manual) = match &object.kind {
            Kind::Historization(history) => (historize::steps(&delivery, &table, history, Registry(warehouse)), false),
            Kind::Persisting(persisting) => (
                persist::steps(&delivery, object, &table, &persisting.how),
                matches!(persisting.how, PersistingType::Manual(_)),
            ),
            Kind::Table(_) | Kind::Transformation(_) => return None,
        };

        let mut before = Registry(warehouse).lock(object).to_vec();
        let too_late = LOAD_TIME.value().op(">", Expr::DayAfter(Box::new(STARTED_AT.into())));
        let details =
            [LOAD_TIME.value().as_text(&LOAD_TIME.ty), " is more than a day ahead of the clock (UTC).".into()];
        let refusal = delivery.refuse(too_late, "the load time ".into(), details);
        before.push(refusal.because("A mistyped year would block every later load."));

        let log = |outcome: Expr, counts: [Expr; 4]| {
            let what = [operation.package.as_str().into(), Expr::text(object.name.to_string())];
            let when = [LOAD_TIME.into(), STARTED_AT.into(), Expr::Now];
            let values = what.into_iter().chain(when).chain([outcome]).chain(counts);
            let log = log_table(warehouse);
            let row = log.fields.into_iter().map(|field| field.name).zip(values).collect();
            Action::insert(Relation::Stored(log.name), row, Select::default())
        };
        // Nothing is known of what a manual routine wrote, unless it sets the counts.
        let written = (!is_manual).then(|| sum(&COUNTS));
        let after = vec![
            Action::UpdateStatistics { table: table.name, written }.because("Let the optimizer know the new rows."),
            log(OUTCOME.into(), COUNTS.map(Expr::from)).because("Log the run."),
        ];
        let on_failure = log("failed".into(), COUNTS.map(|_| 0.into())).also();

        let mut variables = vec![(STARTED_AT, Expr::Now), (OUTCOME, "succeeded".into())];
        variables.extend(COUNTS.map(|count| (count, 0.into())));
        Some(Load { variables, before, body, after, on_failure, is_manual })
    }

    /// The variables that only the body uses.
    pub fn body_variables(&self) -> Vec<&Variable> {
        let set = self.body.iter().flat_map(|step| match &step.action {
            Action::Set { values, .. } => values.as_slice(),
            _ => &[],
        });
        set.map(|(variable, _)| variable).filter(|set| self.variables.iter().all(|(own, _)| own != *set)).collect()
    }
}

/// What an operation does, in a sentence or two.
pub fn summary(object: &Object) -> String {
    match &object.kind {
        Kind::Historization(history) => {
            let key: Vec<_> = history.key.iter().map(Name::as_str).collect();
            format!("Keeps the history of {}, by the key ({}).", history.operation.source, key.join(", "))
        }
        Kind::Persisting(persisting) => {
            let source = &persisting.operation.source;
            match &persisting.how {
                PersistingType::Full(_) => format!("Replaces all rows with those of {source}."),
                PersistingType::Merge => format!("Makes it equal to {source}, writing only the rows that differ."),
                PersistingType::Historical(_) => format!("Follows the versions in {source}; closed ones are final."),
                PersistingType::Incremental { column } => format!("Appends the rows of {source} with a new {column}."),
                PersistingType::Manual(_) => format!("Stores {source} by a hand-written routine."),
            }
        }
        Kind::Table(_) | Kind::Transformation(_) => String::new(),
    }
}

/// Whether a history's load has anything to write.
pub(super) fn wrote_rows() -> Expr {
    sum(&[ROWS_INSERTED, ROWS_UPDATED, ROWS_CLOSED]).op(">", 0)
}

fn sum(counts: &[Variable]) -> Expr {
    counts.iter().map(Variable::value).reduce(|sum, count| sum.op("+", count)).unwrap_or(0.into())
}

/// It has no column for an error's message, which may quote the data.
pub(super) fn log_table(warehouse: &Warehouse) -> Table {
    let mut fields = vec![Field::required("package", text(400)), Field::required("target", text(600))];
    fields.extend([LOAD_TIME.name, STARTED_AT.name, "ended_at"].map(|name| Field::required(name, Type::INSTANT)));
    fields.push(Field::required(OUTCOME.name, OUTCOME.ty));
    fields.extend(COUNTS.map(|count| Field::required(count.name, count.ty)));
    Table::plain(ObjectName { schema: warehouse.procedure_schema.clone(), name: Name::new(LOAD_LOG) }, fields)
}
