//! A column's declaration.

use super::cursor::Cursor;
use super::lex::Kind;
use crate::import::found::{Column, Declared, TypeName};
use crate::spec::Engine;

/// What carries on a type's name.
#[rustfmt::skip]
const FURTHER_WORDS: &[&str] = &["precision", "varying", "with time zone", "without time zone"];
const INTERVAL_FIELDS: &[&str] = &["year", "month", "day", "hour", "minute", "second", "to"];

/// What ends the expression of a computed column.
const AFTER_EXPRESSION: &[&str] = &["persisted", "stored", "virtual", "constraint", "primary", "unique", "references"];

/// The column, and its constraints.
pub fn read<'a>(mut item: Cursor<'a>, script: &'a str) -> Option<(Column, Cursor<'a>)> {
    let name = item.name()?;
    let mut ty = if item.eat_any(&["as", "generated always as"]) {
        Declared::Computed(item.until(|rest| rest.at(AFTER_EXPRESSION)).text(script).into())
    } else if name.lowercase() == "timestamp" && (item.is_empty() || item.at(&["not", "null"])) {
        // On SQL Server, this type needs no name.
        Declared::Type(TypeName::plain("timestamp"))
    } else {
        Declared::Type(type_name(&mut item)?)
    };
    let mut is_numbered = item.after("identity").is_some();
    if let (Declared::Type(ty), Engine::Postgres) = (&mut ty, item.dialect) {
        let integer = match &*ty.name {
            "smallserial" | "serial2" => Some("smallint"),
            "serial" | "serial4" => Some("integer"),
            "bigserial" | "serial8" => Some("bigint"),
            _ => None,
        };
        is_numbered |= integer.is_some();
        ty.name = integer.unwrap_or(&ty.name).into();
    }
    let nullable = match is_numbered || item.after("not null").is_some() {
        true => Some(false),
        false => item.after("null").map(|_| true),
    };
    Some((Column { name, ty, nullable }, item))
}

pub fn type_name(cursor: &mut Cursor) -> Option<TypeName> {
    let is_national = cursor.eat("national");
    let is_quoted = cursor.tokens.first()?.kind == Kind::QuotedName;
    let mut ty = TypeName::of_path(cursor.path(), cursor.dialect)?;
    loop {
        if let Some(words) = FURTHER_WORDS.iter().find(|words| cursor.eat(words)) {
            ty.name = format!("{} {words}", ty.name);
        } else if let Some(arguments) = cursor.group() {
            let words = arguments.tokens.iter().map(|token| token.text.to_lowercase()).collect::<Vec<_>>().join(" ");
            ty.arguments = format!("({})", words.replace(" , ", ","));
        } else if cursor.at(&["[", "array"]) {
            cursor.eat("array");
            if cursor.at(&["["]) {
                cursor.step();
            }
            ty.dimensions += 1;
        } else if !(ty.name == "interval" && cursor.eat_any(INTERVAL_FIELDS)) {
            break;
        }
    }
    if is_national {
        ty.name = if ty.name.ends_with("varying") { "nvarchar" } else { "nchar" }.into();
    } else if is_quoted && cursor.dialect == Engine::Postgres && ty.name == "char" {
        ty.arguments = "(1)".into();
    }
    Some(ty)
}
