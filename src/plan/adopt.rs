//! What must hold of the rows of a table that an operation takes over.

use super::delivery::Key;
use super::{Expr, Relation, Select, Table};
use crate::model::{Kind, Object};

/// Queries that find a faulty row, each with what it means. The table may not exist, so a script runs them on demand.
pub fn faults(object: &Object, table: &Table) -> Vec<(Select, &'static str)> {
    let rows = Relation::Stored(table.name.clone()).alias("ver");
    let mut faults = Vec::new();
    let primary_key = Key(table.fields_named(&table.primary_key));
    if !primary_key.0.is_empty() {
        faults.push((primary_key.repeated(&rows), "a value of its primary key occurs twice"));
    }
    let Kind::Historization(history) = &object.kind else { return faults };
    let (own, other) = (&history.history_columns, Relation::Stored(table.name.clone()).alias("other"));
    let (start, end) = (rows.column(&own.valid_from), rows.column(&own.valid_to));
    faults.push((rows.rows_where(start.clone().op(">=", end.clone())), "a version does not end after it starts"));
    let never_ends =
        Expr::All(vec![end.clone().op(">", Expr::DayAfter(Box::new(Expr::Now))), end.clone().op("<>", Expr::OpenEnd)]);
    faults.push((rows.rows_where(never_ends), "a version ends in the future, but not at 9999-12-31 00:00:00"));
    if !history.key.is_empty() {
        let overlap = Expr::All(vec![
            Key(table.fields_named(&history.key)).matches(&other, &rows),
            other.column(&own.surrogate_key).op("<", rows.column(&own.surrogate_key)),
            other.column(&own.valid_from).op("<", end),
            other.column(&own.valid_to).op(">", start),
        ]);
        faults.push((rows.select([1.into()]).join("JOIN", &other, overlap), "two versions of one key overlap"));
    }
    faults
}
