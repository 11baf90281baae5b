//! Finding the calls in SQL, and the macros in their text.

use std::ops::Range;

use crate::spec::Engine;

/// A `{{ name(...) }}`, or a `{{ name` that is never closed.
pub struct Site {
    pub name: Range<usize>,
    /// With its braces.
    pub whole: Option<Range<usize>>,
}

/// Other braces are SQL's own, as in an array or in JSON. In a comment a call is text, or its second line would not be.
pub fn calls(sql: &str, dialect: Engine, is_macro: impl Fn(&str) -> bool) -> Vec<Site> {
    let (mut sites, mut at) = (Vec::new(), 0);
    let mut closing_quote = None;
    while let Some(first) = sql[at..].chars().next() {
        let rest = &sql[at..];
        let until = |end: &str| rest[2..].find(end).map_or(rest.len(), |length| 2 + length + end.len());
        let name = rest.strip_prefix("{{").map(|_| word_after(sql, at + 2)).filter(|name| !name.is_empty());
        let is_call = |name: &Range<usize>| {
            sql[name.end..].trim_start().starts_with('(') || closing_quote.is_none() && is_macro(&sql[name.clone()])
        };
        if let Some(name) = name.filter(is_call) {
            let whole = end_of_call(rest).map(|length| at..at + length);
            at = whole.as_ref().map_or(sql.len(), |whole| whole.end);
            sites.push(Site { name, whole });
            continue;
        }
        match (closing_quote, first) {
            (None, '-') if rest.starts_with("--") => at += until("\n") - 1,
            (None, '/') if rest.starts_with("/*") => at += until("*/") - 1,
            (None, '\'' | '"') => closing_quote = Some(first),
            (None, '[') if dialect == Engine::SqlServer => closing_quote = Some(']'),
            _ => closing_quote = closing_quote.filter(|&quote| quote != first),
        }
        at += first.len_utf8();
    }
    sites
}

/// The name of each `{% macro %}`. It needs no parser, so that the names in a broken text are known too.
pub fn definitions(text: &str) -> Vec<Range<usize>> {
    let (mut names, mut at) = (Vec::new(), 0);
    while let Some(brace) = text[at..].find('{') {
        at += brace + 1;
        if text[at..].starts_with('#') {
            at = text[at..].find("#}").map_or(text.len(), |length| at + length);
        } else if text[at..].starts_with('%') {
            let keyword = word_after(text, at + 1);
            names.extend((&text[keyword.clone()] == "macro").then(|| word_after(text, keyword.end)));
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

/// Each word of a text that can be a name.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_name(c))
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Past the space, and the sign that controls it.
fn word_after(text: &str, at: usize) -> Range<usize> {
    let rest = text[at..].strip_prefix(['-', '+']).unwrap_or(&text[at..]).trim_start();
    let start = text.len() - rest.len();
    start..start + words(rest).next().map_or(0, str::len)
}

fn end_of_call(text: &str) -> Option<usize> {
    let (mut depth, mut quote) = (0, None);
    let mut characters = text.char_indices().skip(2);
    while let Some((at, character)) = characters.next() {
        match (quote, character) {
            (Some(_), '\\') => _ = characters.next(),
            (Some(_), _) => quote = quote.filter(|&quote| quote != character),
            (None, '\'' | '"') => quote = Some(character),
            (None, '{') => depth += 1,
            (None, '}') if depth == 0 && text[at..].starts_with("}}") => return Some(at + 2),
            (None, '}') => depth -= 1,
            _ => {}
        }
    }
    None
}
