//! The statements of a script: `INSERT`, `UPDATE`, `DELETE` and `TRUNCATE`, each on one table.

use sqlparser::ast::{
    AssignmentTarget, Delete, FromTable, Insert, SetExpr, Statement, TableFactor, TableObject, TableWithJoins, Update,
};

use super::Translator;
use super::sql::{clause, commas};
use crate::model::Type;
use crate::query::resolve::Slot;
use crate::spec::Engine::{SqlServer, Trino};

impl Translator<'_> {
    pub fn script(&mut self, statements: &[(usize, Statement)]) -> String {
        let mut written = Vec::new();
        for (start, statement) in statements {
            let sql = match statement {
                Statement::Insert(insert) => self.insert(insert),
                Statement::Update(update) => self.update(update),
                Statement::Delete(delete) => self.delete(delete),
                Statement::Truncate(truncate)
                    if truncate.identity.is_none() && truncate.cascade.is_none() && truncate.partitions.is_none() =>
                {
                    let verb = if self.to == Trino { "DELETE FROM" } else { "TRUNCATE TABLE" };
                    let each: Vec<_> = truncate
                        .table_names
                        .iter()
                        .map(|target| format!("{verb} {}", self.table(&target.name)))
                        .collect();
                    Some(each.join(";\n"))
                }
                _ => None,
            };
            let place = self.text.range(*start);
            let what = format!("this `{}` statement", self.text.slice(place.clone()));
            written.push(sql.unwrap_or_else(|| self.refuse(place, what).text) + ";");
        }
        written.join("\n\n")
    }

    fn insert(&mut self, insert: &Insert) -> Option<String> {
        let is_simple = insert.on.is_none()
            && insert.or.is_none()
            && insert.returning.is_none()
            && insert.output.is_none()
            && !insert.by_name
            && insert.overriding.is_none();
        let (TableObject::TableName(name), Some(source), true) = (&insert.table, &insert.source, is_simple) else {
            return None;
        };
        let (table, columns) = (self.table(name), self.facts.columns_of(insert));
        if columns.is_empty() && self.refusals.is_empty() {
            return None;
        }
        // Values are converted where they are selected, which would be before their repeats are removed.
        let removes_repeats = match &*source.body {
            SetExpr::Select(select) => select.distinct.is_some(),
            body => !matches!(body, SetExpr::Values(_)),
        };
        let rounds = |(given, column): (&Slot, &Slot)| {
            let (from, to) = (&given.typed.ty, &column.typed.ty);
            from != to
                && given.typed.literal.is_none()
                && !from.is_text()
                && !matches!((from, to), (Type::Integer { .. }, Type::Integer { .. }))
        };
        if removes_repeats && self.facts.columns_of(&*source.body).iter().zip(columns).any(rounds) {
            return None;
        }
        let (with, rows) = self.outermost(source, columns);
        let names =
            commas(columns.iter().filter_map(|column| column.name.as_ref()).map(|name| self.naming.quote(name)));
        Some(match self.to {
            SqlServer => format!("{with}INSERT INTO {table} ({names})\n{rows}"),
            _ => format!("INSERT INTO {table} ({names})\n{with}{rows}"),
        })
    }

    fn update(&mut self, update: &Update) -> Option<String> {
        if update.from.is_some() || update.returning.is_some() || update.output.is_some() || update.limit.is_some() {
            return None;
        }
        let (target, from) = self.target(&update.table)?;
        let mut assignments = Vec::new();
        for assignment in &update.assignments {
            let (AssignmentTarget::ColumnName(_), [column]) = (&assignment.target, self.facts.columns_of(assignment))
            else {
                return None;
            };
            assignments.push(format!(
                "{} = {}",
                self.naming.quote(column.name.as_ref()?),
                self.alternative(&assignment.value, &column.typed.ty)
            ));
        }
        let lines = [format!("UPDATE {target}"), clause("SET", &assignments, ",")];
        Some(
            lines
                .into_iter()
                .chain(from)
                .chain(self.filter("WHERE", update.selection.as_ref()))
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }

    fn delete(&mut self, delete: &Delete) -> Option<String> {
        let (FromTable::WithFromKeyword(tables) | FromTable::WithoutKeyword(tables)) = &delete.from;
        let is_simple =
            delete.using.is_none() && delete.returning.is_none() && delete.output.is_none() && delete.limit.is_none();
        let ([table], true) = (&tables[..], is_simple) else { return None };
        // T-SQL's `DELETE x FROM t AS x` names its only table twice.
        let alias = if let TableFactor::Table { alias, .. } = &table.relation { alias.as_ref() } else { None };
        if !delete
            .tables
            .iter()
            .all(|name| alias.is_some_and(|alias| alias.name.to_string().eq_ignore_ascii_case(&name.to_string())))
        {
            return None;
        }
        let (target, from) = self.target(table)?;
        let head = format!("DELETE {}{target}", if from.is_some() { "" } else { "FROM " });
        Some(
            [head]
                .into_iter()
                .chain(from)
                .chain(self.filter("WHERE", delete.selection.as_ref()))
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }

    /// The table that a statement changes, and the `FROM` clause in which SQL Server wants its alias.
    fn target(&mut self, table: &TableWithJoins) -> Option<(String, Option<String>)> {
        let (TableFactor::Table { alias, .. }, []) = (&table.relation, &table.joins[..]) else { return None };
        let written = self.factor(&table.relation);
        Some(match alias {
            Some(alias) if self.to == SqlServer => (self.name(&alias.name), Some(format!("FROM {written}"))),
            Some(_) if self.to == Trino => return None,
            _ => (written, None),
        })
    }
}
