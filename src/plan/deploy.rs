//! What a deployment script creates, and in which order.

use std::collections::BTreeSet;

use super::delivery::hash;
use super::load::log_table;
use super::registry::{Entry, Registry};
use super::{Assignment, Expr, Step, Table};
use crate::model::{Column, Kind, Name, Object, Package, PersistingType, Transformation, Warehouse};
use crate::spec::Replacement;

pub struct Deployment<'a> {
    /// dwhc's own tables, which the checks need first, and what each is for.
    pub own_tables: [(Table, &'static str); 2],
    /// They refuse before anything else changes.
    pub checks: Vec<Step>,
    pub schemas: BTreeSet<&'a Name>,
    /// Each after its inputs.
    pub objects: Vec<&'a Object>,
    /// Whether any load swaps a twin in.
    pub swaps: bool,
}

impl<'a> Deployment<'a> {
    pub fn everything(warehouse: &'a Warehouse) -> Self {
        Self::of(warehouse, warehouse.objects.values().collect())
    }

    /// A package's targets and all that they read, down to the targets of the packages before it.
    pub fn package(warehouse: &'a Warehouse, package: &Package) -> Self {
        let mut positions = BTreeSet::new();
        let mut pending: Vec<_> = package.operations.iter().collect();
        while let Some(name) = pending.pop() {
            let Some((position, _, object)) = warehouse.objects.get_full(name) else { continue };
            let is_ours = object.operation().is_none_or(|operation| operation.package == package.name);
            if is_ours && positions.insert(position) {
                pending.extend(&object.inputs);
            }
        }
        Self::of(warehouse, positions.into_iter().map(|position| &warehouse.objects[position]).collect())
    }

    fn of(warehouse: &'a Warehouse, mut objects: Vec<&'a Object>) -> Self {
        objects.retain(|object| !matches!(&object.kind, Kind::Table(table) if table.external));
        let entries: Vec<_> =
            objects.iter().filter_map(|object| Some(Entry::of(object, &Table::of(object)?))).collect();
        let registry = Registry::of(warehouse);
        let swaps = |object: &&Object| match &object.kind {
            Kind::Persisting(persisting) => {
                matches!(persisting.how, PersistingType::Full(how) if how != Replacement::Truncate)
            }
            _ => false,
        };
        Deployment {
            own_tables: [
                (registry.table(), "One row for each table that these scripts created."),
                (log_table(warehouse), "One row for each run of an operation."),
            ],
            checks: registry.claim(&entries),
            schemas: objects.iter().map(|object| &object.name.schema).collect(),
            swaps: objects.iter().any(swaps),
            objects,
        }
    }
}

/// The select list that adds a view's casts and hashes to its query, known as `alias`. `None` if it has neither.
pub fn view_columns(object: &Object, view: &Transformation, alias: &'static str) -> Option<Vec<Assignment>> {
    let plain = |column: &Column| {
        let value = Expr::Column(alias, column.name.clone());
        if view.casts.contains(&column.name) { Expr::Cast(Box::new(value), column.ty.clone()) } else { value }
    };
    let value = |column: &Column| if column.hash_of.is_empty() { plain(column) } else { hash(object, column, plain) };
    let needed = !view.casts.is_empty() || object.columns.iter().any(|column| !column.hash_of.is_empty());
    needed.then(|| object.columns.iter().map(|column| (column.name.clone(), value(column))).collect())
}
