//! `CREATE TABLE`, `ALTER TABLE`, and the indexes that can stand in for a key.

use super::change::Change;
use super::cursor::Cursor;
use super::{Reader, Script, column, rest_of_statement};
use crate::import::found::{Declared, Relation};
use crate::model::{Name, ObjectName};
use crate::spec::Engine;

/// What starts an item of a table that is neither a column nor a key.
#[rustfmt::skip]
const OTHER_ITEMS: &[&str] = &["check", "foreign key", "default", "period for", "exclude using", "exclude (", "not null"];

impl Reader {
    /// `None` if it cannot be read.
    pub(super) fn create_table(&mut self, cursor: &mut Cursor, script: Script) -> Option<()> {
        let keeps_earlier = cursor.eat("if not exists");
        let name = self.object_name(cursor)?;
        if name.name.as_str().starts_with('#') || (keeps_earlier && self.found.relations.contains_key(&name)) {
            return Some(());
        }
        if cursor.eat("partition of") {
            self.found.ignore("partition");
            return Some(());
        }
        let mut relation = Relation::default();
        let (head, list) = (*cursor, cursor.group());
        let mut rest = rest_of_statement(cursor);
        if rest.after("as").is_some_and(|query| query.at(&["select", "with", "values", "table", "from", "("])) {
            *cursor = head;
            relation.query = Some(self.query(cursor, script, None)?);
            self.define(name, relation);
            return Some(());
        }
        let items = list?.items();
        let mut models = Vec::new();
        if rest.eat("inherits") {
            models.extend(rest.group()?.items());
        }
        let (copies, items): (Vec<_>, Vec<_>) = items.into_iter().partition(|item| item.sees("like"));
        models.extend(copies.into_iter().filter_map(|item| item.after("like")));
        for mut model in models {
            let model_name = self.object_name(&mut model)?;
            let Some(source) = self.found.relations.get(&model_name) else {
                self.found.report.skip(name, format!("it takes columns from `{model_name}`, which is not there"));
                return Some(());
            };
            source.columns.iter().for_each(|column| Change::AddColumn(column.clone()).apply(&mut relation));
            if model.sees("including all") || model.after("including indexes").is_some() {
                relation.primary_key.clone_from(&source.primary_key);
            }
        }
        for item in items {
            self.item(item, script)?.into_iter().for_each(|change| change.apply(&mut relation));
        }
        self.define(name, relation);
        Some(())
    }

    /// A column or a constraint.
    fn item(&mut self, mut item: Cursor, script: Script) -> Option<Vec<Change>> {
        let is_constraint = item.eat("constraint") && item.name().is_some();
        if item.after("references").is_some() {
            self.found.ignore("foreign key");
        }
        let is_index = item.dialect == Engine::SqlServer && item.at(&["index"]);
        if is_index || item.sees("primary key") || item.sees("unique") {
            return Some(Vec::from_iter(key(item, None)));
        }
        if is_constraint || OTHER_ITEMS.iter().any(|phrase| item.sees(phrase)) {
            return Some(Vec::new());
        }
        let (column, constraints) = column::read(item, script.text)?;
        let key = key(constraints, Some(&column.name));
        Some([Change::AddColumn(column)].into_iter().chain(key).collect())
    }

    pub(super) fn alter_table(&mut self, cursor: &mut Cursor, script: Script) {
        while cursor.eat_any(&["if exists", "only"]) {}
        let Some(name) = self.object_name(cursor) else { return };
        cursor.eat_any(&["with check", "with nocheck", "*"]);
        let is_tsql = cursor.dialect == Engine::SqlServer;
        let all = cursor.tokens;
        cursor.eat_any(&["alter column", "drop column if exists", "drop constraint if exists", "drop"]);
        rest_of_statement(cursor);
        let actions = Cursor { tokens: &all[..all.len() - cursor.tokens.len()], ..*cursor };
        // In T-SQL one `ADD` or `DROP COLUMN` holds for the whole list.
        let (mut adds, mut drops) = (false, false);
        for mut action in actions.items() {
            adds = action.eat("add") || (adds && is_tsql);
            drops = action.eat("drop column") || (!is_tsql && action.eat("drop")) || (drops && is_tsql);
            drops &= !action.at(&["constraint"]);
            while action.eat_any(&["column", "if not exists", "if exists"]) {}
            let changes = match (adds, drops) {
                (true, _) => self.item(action, script),
                (_, true) => action.name().map(|column| vec![Change::DropColumn(column)]),
                _ => self.other_action(&name, action, script),
            };
            changes.into_iter().flatten().for_each(|change| self.change(name.clone(), change));
        }
    }

    fn other_action(&mut self, table: &ObjectName, mut action: Cursor, script: Script) -> Option<Vec<Change>> {
        if action.eat("attach partition") {
            self.found.relations.shift_remove(&self.object_name(&mut action)?)?;
            self.found.ignore("partition");
            None
        } else if action.eat("set schema") {
            Some(vec![Change::Rename(ObjectName { schema: action.name()?, name: table.name.clone() })])
        } else if action.eat("rename to") {
            Some(vec![Change::Rename(table.sibling(action.name()?.as_str()))])
        } else if action.eat_any(&["rename column", "rename"]) {
            let old = action.name().filter(|_| action.eat("to"))?;
            Some(vec![Change::RenameColumn(old, action.name()?)])
        } else if action.eat_any(&["alter column", "alter"]) {
            alter_column(action, script)
        } else {
            None
        }
    }

    /// From after `CREATE UNIQUE`.
    pub(super) fn create_unique_index(&mut self, cursor: Cursor) -> Option<()> {
        let mut rest = cursor.after("on").filter(|rest| rest.after("where").is_none())?;
        rest.eat("only");
        let table = self.object_name(&mut rest)?;
        rest.until(|rest| rest.at(&["("]));
        self.change(table, Change::UniqueKey(rest.column_list()?));
        Some(())
    }
}

/// The key that some constraints declare. That of a column needs no list.
fn key(constraints: Cursor, column: Option<&Name>) -> Option<Change> {
    let primary = constraints.after("primary key");
    let mut rest = primary.or(constraints.after("unique")).filter(|rest| rest.after("where").is_none())?;
    while rest.eat_any(&["clustered", "nonclustered", "hash", "nulls not distinct", "nulls distinct"]) {}
    let columns = if rest.at(&["("]) { rest.column_list()? } else { vec![column?.clone()] };
    Some(if primary.is_some() { Change::PrimaryKey(columns) } else { Change::UniqueKey(columns) })
}

fn alter_column(mut action: Cursor, script: Script) -> Option<Vec<Change>> {
    let whole = action;
    let name = action.name()?;
    if action.eat_any(&["set not null", "add generated"]) {
        Some(vec![Change::SetNullable(name, false)])
    } else if action.eat("drop not null") {
        Some(vec![Change::SetNullable(name, true)])
    } else if action.dialect != Engine::SqlServer {
        let ty = action.eat_any(&["type", "set data type"]).then(|| column::type_name(&mut action))??;
        Some(vec![Change::SetType(name, Declared::Type(ty))])
    } else {
        let (column, _) = column::read(whole, script.text).filter(|_| !action.at(&["add", "drop"]))?;
        Some(vec![Change::SetType(name.clone(), column.ty), Change::SetNullable(name, column.nullable != Some(false))])
    }
}
