//! A tolerant reader of SQL scripts: it finds the statements that shape tables and views, and steps over the rest.
//!
//! A full parser would have to know every storage clause and every procedure's body in order to get past them.

mod change;
mod column;
mod cursor;
mod describe;
mod dialect;
pub mod lex;
mod table;
mod view;

use std::borrow::Cow;

pub use cursor::Cursor;
pub use dialect::detect;

use self::change::Change;
use self::lex::{Kind, Lexer};
use super::found::{Found, Relation, UserType};
use crate::model::{Name, ObjectName};
use crate::spec::Engine;

/// Of statements inside others, as in a text that is executed.
const MAX_DEPTH: usize = 4;

/// The functions of PostgreSQL's extensions that views are likely to call.
#[rustfmt::skip]
const EXTENSIONS: &[(&str, &[&str])] = &[
    ("tablefunc", &["crosstab", "connectby"]),
    ("pgcrypto", &["digest", "hmac", "crypt"]),
    ("uuid-ossp", &["uuid_generate_v1", "uuid_generate_v4", "uuid_generate_v5"]),
    ("unaccent", &["unaccent"]),
    ("dblink", &["dblink"]),
];

/// What may stand between `CREATE` and the kind of object.
#[rustfmt::skip]
const MODIFIERS: &[&str] = &[
    "or replace", "or alter", "global", "local", "unlogged", "foreign", "external", "clustered", "nonclustered",
    "columnstore", "constraint", "primary", "xml", "spatial", "fulltext",
];

/// T-SQL needs no semicolons: a statement ends where one of these starts the next.
#[rustfmt::skip]
const STATEMENTS: &[&str] = &[
    ";", "create", "alter", "drop", "exec", "execute", "use", "insert", "grant", "deny", "revoke", "print", "declare",
    "if", "begin",
];

pub struct Reader {
    found: Found,
    /// For names that have none.
    schema: Name,
    default_schema: Name,
    /// The one that the script makes or uses.
    database: Option<Name>,
    /// Changes to objects that a later file may create.
    pending: Vec<(ObjectName, Change)>,
    /// The name that a view has now, whatever its stored text says.
    renamed: Option<ObjectName>,
    depth: usize,
}

/// A script's text, and what to call it.
#[derive(Clone, Copy)]
struct Script<'a> {
    name: &'a str,
    text: &'a str,
}

impl Script<'_> {
    fn place(self, offset: usize) -> String {
        format!("{}:{}", self.name, self.text[..offset].matches('\n').count() + 1)
    }
}

impl Reader {
    pub fn new(dialect: Engine, schema: Option<&str>) -> Self {
        let schema = Name::new(schema.unwrap_or(dialect.default_schema()));
        let (database, pending, renamed, depth) = Default::default();
        Self { found: Found::new(dialect), default_schema: schema.clone(), schema, database, pending, renamed, depth }
    }

    /// The text has `\n` as its only line end.
    pub fn read_file(&mut self, name: &str, text: &str) {
        self.schema = self.default_schema.clone();
        let mut text = Cow::from(text);
        for (variable, value) in lex::variables(&text) {
            text = text.replace(&format!("$({variable})"), &value).into();
        }
        self.read(Script { name, text: &text });
    }

    /// The statements that a database gives for one of its objects.
    pub fn read_object(&mut self, object: ObjectName, text: &str) {
        let name = object.to_string();
        (self.schema, self.renamed) = (object.schema.clone(), Some(object));
        self.read(Script { name: &name, text });
    }

    pub fn finish(mut self) -> Found {
        for (name, change) in std::mem::take(&mut self.pending) {
            self.change(name, change);
        }
        self.found
    }

    fn read(&mut self, script: Script) {
        let dialect = self.found.dialect;
        let mut lexer = Lexer::new(script.text, dialect);
        for tokens in &mut lexer {
            let mut cursor = Cursor { tokens: &tokens, dialect };
            self.statement(&mut cursor, script);
            while dialect == Engine::SqlServer && !cursor.is_empty() {
                cursor.until(|rest| rest.at(STATEMENTS));
                self.statement(&mut cursor, script);
            }
        }
        if let Some(&offset) = lexer.includes.first() {
            self.found
                .report
                .note(script.place(offset), "the files that it includes are read only if they are named too");
        }
        if let Some(offset) = lexer.unclosed {
            let reason = format!("a quote or a comment is never closed, when it is read as {dialect} SQL");
            self.found.report.skip(format!("everything from {}", script.place(offset)), reason);
        }
    }

    /// Takes at least one token.
    fn statement(&mut self, cursor: &mut Cursor, script: Script) {
        let start = cursor.tokens.first().map_or(0, |token| token.start);
        if cursor.eat("create") {
            self.create(cursor, script, start);
        } else if cursor.eat("alter") {
            self.alter(cursor, script, start);
        } else if cursor.eat("drop") {
            self.drop(cursor, script, start);
        } else if cursor.eat("comment on") {
            self.comment(*cursor);
        } else if cursor.eat_any(&["exec", "execute"]) || is_bare_call(*cursor) {
            self.execute(cursor, script);
        } else if cursor.eat("use") {
            self.database = cursor.name();
        } else if cursor.eat_any(&["set search_path", "set schema"]) {
            cursor.eat_any(&["=", "to"]);
            let named = |mut item: Cursor| item.name().or_else(|| Some(Name::new(&item.tokens.first()?.value())));
            let is_real = |name: &Name| !["", "$user", "pg_catalog", "default"].contains(&name.lowercase());
            let first = cursor.items().into_iter().filter_map(named).find(is_real);
            self.schema = first.unwrap_or_else(|| self.default_schema.clone());
        } else if cursor.eat_any(&["grant", "deny", "revoke"]) {
            // A permission is named like the statement that it allows.
            cursor.until(|rest| rest.at(&["to", "from", ";"]));
        } else {
            cursor.step();
        }
    }

    fn create(&mut self, cursor: &mut Cursor, script: Script, start: usize) {
        while cursor.eat_any(MODIFIERS) {}
        let (is_materialized, is_recursive) = (cursor.eat("materialized"), cursor.eat("recursive"));
        if cursor.eat("table") {
            if self.create_table(cursor, script).is_none() {
                self.found.report.skip(format!("the table at {}", script.place(start)), "its columns cannot be read");
            }
        } else if cursor.eat("view") {
            match self.create_view(cursor, script, is_recursive) {
                Some(name) if is_materialized => {
                    self.found.report.note(name, "it is a materialized view, whose rows a persisting would store");
                }
                Some(_) => {}
                None if self.renamed.is_some() => {
                    self.found.relations.last_mut().into_iter().for_each(|(_, hidden)| hidden.is_view = true);
                }
                None => self.found.report.skip(format!("the view at {}", script.place(start)), "it has no query"),
            }
        } else if cursor.eat("unique") {
            self.found.ignore("index");
            self.create_unique_index(rest_of_statement(cursor));
        } else if cursor.eat_any(&["type", "domain"]) {
            self.create_type(rest_of_statement(cursor));
        } else if cursor.eat("schema") {
            self.create_schema(cursor, script);
        } else if cursor.eat("extension") {
            self.create_extension(*cursor);
        } else if cursor.eat("synonym") {
            let name = self.object_name(cursor).map_or_else(|| script.place(start), |name| name.to_string());
            self.found.report.skip(name, "it is a synonym; import the table that it stands for");
        } else if cursor.at(&["index", "sequence"]) {
            self.found.ignore(if cursor.at(&["index"]) { "index" } else { "sequence" });
        } else if let Some(noun) = self.routine(cursor) {
            self.found.ignore(noun);
        }
    }

    /// The objects that are created in the same statement belong to it.
    fn create_schema(&mut self, cursor: &mut Cursor, script: Script) {
        while cursor.eat_any(&["if not exists", "authorization"]) {}
        let Some(schema) = cursor.name().filter(|_| self.depth < MAX_DEPTH) else { return };
        let outer = std::mem::replace(&mut self.schema, schema);
        self.depth += 1;
        loop {
            rest_of_statement(cursor);
            if !cursor.at(&["create", "grant", "deny", "revoke"]) {
                break;
            }
            self.statement(cursor, script);
        }
        (self.schema, self.depth) = (outer, self.depth - 1);
    }

    fn create_extension(&mut self, mut cursor: Cursor) {
        cursor.eat("if not exists");
        let Some(name) = cursor.name().filter(|name| name.lowercase() != "plpgsql") else { return };
        self.found.ignore("extension");
        let functions = EXTENSIONS.iter().filter(|(extension, _)| *extension == name.lowercase());
        self.found.functions.extend(functions.flat_map(|(_, functions)| *functions).map(|name| Name::new(name)));
    }

    fn alter(&mut self, cursor: &mut Cursor, script: Script, start: usize) {
        if cursor.dialect == Engine::SqlServer && cursor.at(&["view"]) {
            self.create(cursor, script, start);
        } else if cursor.eat_any(&["table", "foreign table", "view", "materialized view"]) {
            self.alter_table(cursor, script);
        } else if cursor.eat("schema") {
            let schema = cursor.name().filter(|_| cursor.eat_any(&["transfer object : :", "transfer"]));
            if let Some((schema, old)) = schema.and_then(|schema| Some((schema, self.object_name(cursor)?))) {
                self.change(old.clone(), Change::Rename(ObjectName { schema, ..old }));
            }
        } else {
            self.routine(cursor);
        }
    }

    /// Steps over a routine, which takes the rest of its batch, and says what it is.
    fn routine(&mut self, cursor: &mut Cursor) -> Option<&'static str> {
        let noun = if cursor.eat_any(&["function", "aggregate", "macro"]) {
            self.found.functions.extend(cursor.path().pop());
            "function"
        } else if cursor.at(&["proc", "procedure"]) {
            "procedure"
        } else {
            cursor.at(&["trigger"]).then_some("trigger")?
        };
        cursor.tokens = &[];
        Some(noun)
    }

    fn drop(&mut self, cursor: &mut Cursor, script: Script, start: usize) {
        if !cursor.eat_any(&["table", "view", "materialized view"]) {
            return;
        }
        cursor.eat("if exists");
        while let Some(name) = self.object_name(cursor) {
            if self.found.relations.shift_remove(&name).is_some() {
                self.found.report.skip(name, format!("{} drops it", script.place(start)));
            }
            if !cursor.eat(",") {
                break;
            }
        }
    }

    fn create_type(&mut self, mut cursor: Cursor) {
        cursor.eat("if not exists");
        let Some(name) = self.object_name(&mut cursor) else { return };
        cursor.eat_any(&["as", "from"]);
        let ty = if cursor.at(&["enum"]) {
            UserType::Enum
        } else if cursor.at(&["table", "range", "external"]) {
            UserType::Other
        } else {
            let alias = |base| UserType::Alias { base, nullable: cursor.after("not null").is_none() };
            column::type_name(&mut { cursor }).map_or(UserType::Other, alias)
        };
        self.found.types.push((name, ty));
    }

    /// `EXEC` of a system procedure that defines something, or of SQL in a text.
    fn execute(&mut self, cursor: &mut Cursor, script: Script) {
        let mut call = rest_of_statement(cursor);
        let procedure = call.path().pop();
        match procedure.as_ref().map_or("", Name::lowercase) {
            "" | "sp_executesql" => {
                let mut argument = call.group().unwrap_or(call);
                argument.eat_any(&["@statement =", "@stmt ="]);
                let is_whole = argument.tokens.get(1).is_none_or(|next| !next.is("+"));
                let sql = argument.tokens.first().filter(|token| token.kind == Kind::Text && is_whole);
                if let Some(sql) = sql.filter(|_| self.depth < MAX_DEPTH) {
                    self.depth += 1;
                    self.read(Script { name: &format!("a text in {}", script.name), text: &sql.value() });
                    self.depth -= 1;
                }
            }
            procedure => self.system_procedure(procedure, call),
        }
    }

    fn object_name(&self, cursor: &mut Cursor) -> Option<ObjectName> {
        self.qualified(cursor.path())
    }

    fn qualified(&self, mut parts: Vec<Name>) -> Option<ObjectName> {
        let name = parts.pop()?;
        Some(ObjectName { schema: parts.pop().unwrap_or_else(|| self.schema.clone()), name })
    }

    /// A later definition takes the place of an earlier one.
    fn define(&mut self, name: ObjectName, relation: Relation) {
        let spelled = name.to_string();
        self.found.report.skipped.retain(|remark| remark.subject != spelled);
        let earlier = self.found.relations.get_key_value(&name).map(|(earlier, _)| earlier.to_string());
        match earlier.filter(|earlier| *earlier != spelled && self.found.dialect == Engine::Postgres) {
            Some(other) => self.found.report.skip(name, format!("only its case tells it from `{other}`")),
            None => _ = self.found.relations.insert(name, relation),
        }
    }
}

/// The first statement of a batch needs no `EXEC`.
fn is_bare_call(mut cursor: Cursor) -> bool {
    cursor.path().last().is_some_and(|name| name.lowercase().starts_with("sp_"))
}

fn rest_of_statement<'a>(cursor: &mut Cursor<'a>) -> Cursor<'a> {
    cursor.until(|rest| rest.at(if rest.dialect == Engine::SqlServer { STATEMENTS } else { &["create", "grant"] }))
}
