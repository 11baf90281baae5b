//! `CREATE VIEW`, as one query that names its columns itself.

use super::cursor::Cursor;
use super::lex::{Kind, Token};
use super::{Reader, Script, rest_of_statement};
use crate::import::found::Relation;
use crate::model::{Name, ObjectName};
use crate::query::write_name;
use crate::spec::Engine;

/// What may follow a view's query.
#[rustfmt::skip]
const OPTIONS: &[&str] = &[
    "with check option", "with local check option", "with cascaded check option", "with data", "with no data",
];
const AFTER_SELECT_LIST: &[&str] = &["from", "where", "union", "except", "intersect", "group", "having", "limit"];

impl Reader {
    pub(super) fn create_view(&mut self, cursor: &mut Cursor, script: Script, recurs: bool) -> Option<ObjectName> {
        cursor.eat("if not exists");
        let written = self.object_name(cursor)?;
        let name = self.renamed.clone().unwrap_or(written);
        let query = Some(self.query(cursor, script, recurs.then_some(&name.name))?);
        // A database has told its columns already, and a view that is replaced keeps its descriptions.
        let earlier = self.found.relations.get(&name).cloned().unwrap_or_default();
        let columns = if self.renamed.is_some() { earlier.columns.clone() } else { Vec::new() };
        self.define(name.clone(), Relation { is_view: true, query, columns, ..earlier });
        Some(name)
    }

    /// From after the name: any list of columns, any options, `AS` and the query.
    pub(super) fn query(&self, cursor: &mut Cursor, script: Script, recursive: Option<&Name>) -> Option<String> {
        let mut statement = rest_of_statement(cursor);
        let names = statement.column_list().unwrap_or_default();
        let mut rest = statement.after("as")?;
        while rest.is_empty() && cursor.eat(";") {
            rest = rest_of_statement(cursor);
        }
        let mut body = rest.until(|rest| OPTIONS.iter().any(|phrase| rest.sees(phrase)));
        let mut inner = body;
        while let Some(inside) = inner.group().filter(|_| inner.is_empty()) {
            (body, inner) = (inside, inside);
        }
        let dialect = body.dialect;
        let spell =
            |name: &Name| write_name(name, dialect, dialect == Engine::Postgres && name.as_str() != name.lowercase());
        let list = names.iter().map(spell).collect::<Vec<_>>().join(", ");
        let text = |part: Cursor| self.without_database(part, script.text, &[]);
        Some(match (recursive, aliases(body, &names)) {
            _ if body.is_empty() => return None,
            (Some(name), _) => {
                format!("WITH RECURSIVE {0} ({list}) AS (\n{1}\n)\nSELECT * FROM {0}", spell(name), text(body))
            }
            (None, Some(aliases)) => {
                let aliases: Vec<_> =
                    aliases.into_iter().map(|(at, name)| (at, format!(" AS {}", spell(name)))).collect();
                self.without_database(body, script.text, &aliases)
            }
            (None, None) => {
                // SQL Server cannot nest a `WITH` clause.
                let is_hoisted = dialect == Engine::SqlServer && body.at(&["with"]);
                let with =
                    if is_hoisted { text(body.until(|rest| rest.at(&["select"]))) + "\n" } else { String::new() };
                format!("{with}SELECT *\nFROM (\n{}\n) AS named ({list})", text(body))
            }
        })
    }

    /// The text, with words put in after some tokens, and without the name of the script's own database.
    fn without_database(&self, part: Cursor, script: &str, insertions: &[(usize, String)]) -> String {
        let mut at = part.tokens.first().map_or(0, |first| first.start);
        // With its indentation, which tells how the further lines are meant.
        let indentation = script[..at].rsplit('\n').next().filter(|line| line.trim().is_empty());
        let mut text = indentation.unwrap_or_default().to_owned();
        for (index, token) in part.tokens.iter().enumerate() {
            if token.start < at {
                continue;
            }
            let names_database = self.database.as_ref().is_some_and(|name| *name == Name::new(&token.value()));
            let is_first = index == 0 || !part.tokens[index - 1].is(".");
            text.push_str(&script[at..token.start]);
            at = token.start;
            let (kept, schema) = match &part.tokens[index + 1..] {
                [dot, next, after, ..] if names_database && is_first && dot.is(".") => match next.is(".") {
                    true => (next.start, "dbo"),
                    false if after.is(".") && !self.is_schema(token) => (next.start, ""),
                    false => (at, ""),
                },
                _ => (at, ""),
            };
            text.push_str(schema);
            text.push_str(&script[kept.min(token.end())..token.end()]);
            at = kept.max(token.end());
            text.extend(insertions.iter().filter(|(end, _)| *end == token.end()).map(|(_, words)| words.as_str()));
        }
        text
    }

    /// Then `a.b.c` may be a column.
    fn is_schema(&self, token: &Token) -> bool {
        let name = Name::new(&token.value());
        self.found.relations.keys().any(|object| object.schema == name)
    }
}

/// Where an `AS` gives each column of a select list its name. `None` if that could change what the query means.
fn aliases<'n>(mut body: Cursor, names: &'n [Name]) -> Option<Vec<(usize, &'n Name)>> {
    if names.is_empty() {
        return Some(Vec::new());
    }
    let mut list = body.after("select").filter(|_| body.after("order by").is_none() && !body.at(&["("]))?;
    list.eat_any(&["distinct", "all"]);
    body = list.until(|rest| rest.at(AFTER_SELECT_LIST));
    let items = body.items();
    let mut aliases = Vec::new();
    for (item, name) in items.iter().zip(names) {
        let (last, mut rest) = (item.tokens.last()?, *item);
        let is_column = !rest.path().is_empty() && rest.is_empty() && last.is_name();
        let has_alias = item.tokens.iter().rev().nth(1).is_some_and(|token| token.is("as"));
        if (is_column || has_alias) && last.value() == name.as_str() {
            continue;
        }
        let is_call = last.is(")")
            && item.after("=").is_none()
            && item.after("*").is_none_or(|rest| !rest.at(&["exclude", "replace", "rename"]));
        let is_literal = item.tokens.len() == 1 && last.kind == Kind::Text;
        (is_column || is_call || is_literal).then(|| aliases.push((last.end(), name)))?;
    }
    (items.len() >= names.len()).then_some(aliases)
}
