//! What later statements do to a table or a view.

use super::Reader;
use crate::import::found::{Column, Declared, Relation};
use crate::model::{Name, ObjectName};

pub enum Change {
    AddColumn(Column),
    DropColumn(Name),
    RenameColumn(Name, Name),
    SetType(Name, Declared),
    SetNullable(Name, bool),
    PrimaryKey(Vec<Name>),
    UniqueKey(Vec<Name>),
    /// Of a column, or of the whole.
    Describe(Option<Name>, String),
    Rename(ObjectName),
}

impl Reader {
    pub(super) fn change(&mut self, name: ObjectName, change: Change) {
        let relations = &mut self.found.relations;
        match (relations.get_full_mut(&name), change) {
            // Scripts often start by undoing what an earlier run of theirs did.
            (None, Change::DropColumn(_) | Change::RenameColumn(..) | Change::Rename(_)) => {}
            (None, change) => self.pending.push((name, change)),
            (Some((index, ..)), Change::Rename(new)) => {
                if let Some((_, relation)) = relations.shift_remove_index(index) {
                    relations.insert(new, relation);
                }
            }
            (Some((.., relation)), change) => change.apply(relation),
        }
    }
}

impl Change {
    pub fn apply(self, relation: &mut Relation) {
        match self {
            Change::AddColumn(column) => {
                // An inherited column may be declared again. One in another case is a second column.
                match relation.column(&column.name).filter(|first| first.name.as_str() == column.name.as_str()) {
                    Some(first) => first.nullable = column.nullable.or(first.nullable),
                    None => relation.columns.push(column),
                }
            }
            Change::DropColumn(name) => {
                relation.columns.retain(|column| column.name != name);
                relation.unique_keys.retain(|key| !key.contains(&name));
                if relation.primary_key.contains(&name) {
                    relation.primary_key.clear();
                }
            }
            Change::RenameColumn(old, new) => {
                let keys = relation.unique_keys.iter_mut().flatten().chain(&mut relation.primary_key);
                let names = relation.columns.iter_mut().map(|column| &mut column.name).chain(keys);
                names.filter(|name| **name == old).for_each(|name| *name = new.clone());
                let description = relation.descriptions.remove(&Some(old));
                relation.descriptions.extend(description.map(|text| (Some(new), text)));
            }
            Change::SetType(name, ty) => {
                if let Some(column) = relation.column(&name) {
                    column.ty = ty;
                }
            }
            Change::SetNullable(name, nullable) => {
                if let Some(column) = relation.column(&name) {
                    column.nullable = Some(nullable);
                }
            }
            Change::PrimaryKey(key) => relation.primary_key = key,
            Change::UniqueKey(key) => relation.unique_keys.push(key),
            Change::Describe(column, text) => _ = relation.descriptions.insert(column, text),
            Change::Rename(_) => {}
        }
    }
}
