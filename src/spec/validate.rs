//! Validating a document against its JSON Schema, and saying what is wrong in the user's terms.

use std::collections::HashMap;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value as Json;

use crate::diagnostic::{Code, Diagnostic, closest};
use crate::source::Span;
use crate::yaml::{Entry, Health, Node, Value};

pub struct Validator {
    schema: Json,
    compiled: jsonschema::Validator,
}

/// The way from a document to one of its nodes, as positions among siblings.
type Path = Vec<usize>;

/// A node that the schema objects to.
struct Place<'a> {
    node: &'a Node,
    /// The nearest entry that holds it.
    entry: Option<&'a Entry>,
    path: Path,
}

impl Validator {
    pub fn new(schema: Json) -> Self {
        let compiled = jsonschema::options().offline().build(&schema).expect("the generated schemas are valid");
        Self { schema, compiled }
    }

    /// Reports each mistake, and marks its node so that what remains can be deserialized.
    pub fn check(&self, document: &mut Node, diagnostics: &mut Vec<Diagnostic>) {
        let json = document.to_json();
        if self.compiled.is_valid(&json) {
            return;
        }
        let mut marks = Vec::new();
        let mut positions = HashMap::new();
        for error in self.compiled.iter_errors(&json) {
            let Some(place) = locate(document, error.instance_path().as_str(), &mut positions) else { continue };
            let rule = error.schema_path().as_str().rsplit_once('/').map_or("", |(rule, _)| rule);
            let rule = self.schema.pointer(rule).unwrap_or(&Json::Null);
            match error.kind() {
                Kind::AdditionalProperties { unexpected } => {
                    let unexpected: std::collections::HashSet<_> = unexpected.iter().map(String::as_str).collect();
                    for (index, entry) in place.node.entries().iter().enumerate() {
                        if unexpected.contains(&*entry.key) {
                            diagnostics.push(unknown_key(entry, &place, rule));
                            marks.push(([&place.path[..], &[index]].concat(), Health::Rejected));
                        }
                    }
                }
                Kind::Required { property } => {
                    diagnostics.extend(missing_key(property.as_str().unwrap_or_default(), &place));
                    marks.push((place.path, Health::Damaged));
                }
                _ => {
                    diagnostics.extend(invalid_value(&error, &place, rule));
                    marks.push((place.path, Health::Rejected));
                }
            }
        }
        for (path, health) in marks {
            mark(document, &path, health);
        }
    }
}

/// Follows a JSON pointer. `positions` remembers each mapping's keys, so that many errors in one stay cheap.
fn locate<'a>(
    document: &'a Node,
    pointer: &str,
    positions: &mut HashMap<Path, HashMap<&'a str, usize>>,
) -> Option<Place<'a>> {
    let mut place = Place { node: document, entry: None, path: Vec::new() };
    for segment in pointer.split('/').skip(1) {
        let index = match &place.node.value {
            Value::Sequence(items) => {
                let index = segment.parse().ok()?;
                place.node = items.get(index)?;
                index
            }
            _ => {
                let entries = place.node.entries();
                let keys = || entries.iter().enumerate().map(|(index, entry)| (&*entry.key, index)).collect();
                let keys = positions.entry(place.path.clone()).or_insert_with(keys);
                let index = *keys.get(segment.replace("~1", "/").replace("~0", "~").as_str())?;
                (place.entry, place.node) = (Some(&entries[index]), &entries[index].value);
                index
            }
        };
        place.path.push(index);
    }
    Some(place)
}

fn mark(node: &mut Node, path: &[usize], health: Health) {
    node.health = node.health.max(if path.is_empty() { health } else { Health::Damaged });
    match (&mut node.value, path) {
        (Value::Sequence(items), [index, rest @ ..]) => mark(&mut items[*index], rest, health),
        (Value::Mapping(entries), [index, rest @ ..]) => mark(&mut entries[*index].value, rest, health),
        _ => {}
    }
}

impl Place<'_> {
    fn subject(&self) -> String {
        match self.entry {
            Some(entry) if std::ptr::eq(&entry.value, self.node) => format!("`{}`", entry.key),
            Some(entry) => format!("an item of `{}`", entry.key),
            None => "this file".into(),
        }
    }

    /// Its name, or else its first key.
    fn head(&self) -> Span {
        let own = self.entry.filter(|entry| std::ptr::eq(&entry.value, self.node));
        own.or(self.node.entries().first()).map_or(self.node.span, |entry| entry.key_span)
    }
}

fn choices<T: std::fmt::Display>(words: impl IntoIterator<Item = T>) -> String {
    let words: Vec<_> = words.into_iter().map(|word| format!("`{word}`")).collect();
    match words.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => words.concat(),
    }
}

fn keys(rule: &Json) -> impl Iterator<Item = &str> {
    rule["properties"].as_object().into_iter().flat_map(|keys| keys.keys()).map(String::as_str)
}

fn unknown_key(entry: &Entry, place: &Place, rule: &Json) -> Diagnostic {
    let message = format!("{} takes no key `{}`", place.subject(), entry.key);
    let help = match entry.key.split_once(':') {
        Some((key, value)) => format!("put a space after the colon: `{key}: {value}`"),
        None => format!("it takes {}", choices(keys(rule))),
    };
    let unused = keys(rule).filter(|key| place.node.get(key).is_none());
    Diagnostic::new(Code::UnknownKey, entry.key_span, message, help).did_you_mean(closest(&entry.key, unused))
}

fn missing_key(key: &str, place: &Place) -> Option<Diagnostic> {
    let is_meant = |entry: &Entry| closest(entry.key.split(':').next().unwrap_or_default(), [key]).is_some();
    let is_unreadable = |entry: &Entry| entry.value.health == Health::Damaged;
    // The key may be there, misspelt, or in a merged part that could not be read.
    let entries = place.node.entries();
    if entries.iter().any(is_meant) || (place.node.health != Health::Sound && !entries.iter().any(is_unreadable)) {
        return None;
    }
    let help = match key {
        "missing_records" => {
            "with `filter`, write `missing_records: do_not_close`, or `close` to end every key outside the filter"
                .into()
        }
        "sql" => "add `sql:` with a SELECT statement, or `sql_file:` with the path of one".into(),
        "source" => "add `source:` with the name of the object to read".into(),
        "package" => "add `package:` with any name; naming a new package creates it".into(),
        "dialect" => "add `dialect:` with `sqlserver`, `postgres` or `duckdb`".into(),
        _ => format!("add `{key}:`"),
    };
    Some(Diagnostic::new(Code::MissingKey, place.head(), format!("{} has no `{key}`", place.subject()), help))
}

fn invalid_value(error: &ValidationError, place: &Place, rule: &Json) -> Option<Diagnostic> {
    if place.node.health == Health::Rejected {
        return None;
    }
    let (subject, span) = (place.subject(), place.node.span);
    let written = place.node.scalar().map(|scalar| &*scalar.text);
    let message = match (written, &place.node.value) {
        (Some(""), _) => format!("{subject} has no value"),
        (Some(text), _) => format!("{subject} cannot be `{text}`"),
        (_, Value::Sequence(_)) => format!("{subject} cannot be a list"),
        _ => format!("{subject} cannot be a mapping"),
    };
    let invalid = |help: String| Diagnostic::new(Code::InvalidValue, span, &message, help);
    Some(match error.kind() {
        Kind::OneOfNotValid { .. } => {
            let options = rule["oneOf"].as_array().into_iter().flatten();
            let values: Vec<_> = options.filter_map(|one| one["const"].as_str().or(one["enum"][1].as_str())).collect();
            let meant = written.and_then(|text| closest(text, &values).copied());
            invalid(format!("write {}", choices(&values))).did_you_mean(meant)
        }
        Kind::Not { .. } => {
            let file = place.node.entries().iter().find(|entry| &*entry.key == "sql_file");
            let message = format!("{subject} has both `sql` and `sql_file`");
            Diagnostic::new(Code::InvalidValue, file.map_or(span, |file| file.key_span), message, "keep one of the two")
        }
        Kind::MinProperties { .. } => {
            let help = format!("write {}", choices(keys(rule)));
            Diagnostic::new(Code::InvalidValue, span, format!("{subject} is empty"), help)
        }
        _ => match rule["type"].as_str().or(rule["type"][0].as_str()) {
            Some("boolean") => {
                let meant = match written.map(str::to_lowercase).as_deref() {
                    Some("true" | "yes" | "y" | "on" | "1") => Some("true"),
                    Some("false" | "no" | "n" | "off" | "0") => Some("false"),
                    _ => None,
                };
                invalid("write `true` or `false`, without quotes".into()).did_you_mean(meant)
            }
            Some("object") if keys(rule).next().is_some() => {
                invalid(format!("write a mapping of `key: value`; it takes {}", choices(keys(rule))))
            }
            Some("object") => invalid("write a mapping of `name: definition`, with no dashes before the names".into()),
            Some("array") => invalid("write a list: each item after a dash, or all between `[` and `]`".into()),
            _ if written.is_none() => invalid("write text, in quotes if it starts with a bracket or holds `: `".into()),
            _ => invalid(rule["description"].as_str().map_or("write text".into(), |what| {
                format!("write {}{}", what[..1].to_lowercase(), what[1..].trim_end_matches('.'))
            })),
        },
    })
}
