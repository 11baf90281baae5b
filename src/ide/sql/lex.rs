//! SQL as tokens, comments included. Unlike the parser's tokenizer, it takes text that is never closed.

use std::ops::Range;

use crate::spec::Engine;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    QuotedName,
    Variable,
    Text,
    Number,
    Comment,
    Sign,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    /// In the file.
    pub range: Range<usize>,
    /// Without quotes.
    pub text: String,
}

/// The words that are never a name or an alias unless they are quoted.
#[rustfmt::skip]
pub const KEYWORDS: &[&str] = &[
    "ALL", "AND", "APPLY", "AS", "ASC", "BEGIN", "BETWEEN", "BY", "CASE", "CROSS", "DECLARE", "DELETE", "DESC",
    "DISTINCT", "ELSE", "END", "EXCEPT", "EXEC", "EXISTS", "FALSE", "FETCH", "FOR", "FROM", "FULL", "GROUP", "HAVING",
    "IF", "IN", "INNER", "INSERT", "INTERSECT", "INTO", "IS", "JOIN", "LATERAL", "LEFT", "LIKE", "LIMIT", "MERGE",
    "NATURAL", "NOT", "NULL", "OFFSET", "ON", "OR", "ORDER", "OUTER", "OVER", "PARTITION", "QUALIFY", "RECURSIVE",
    "RIGHT", "SELECT", "SET", "TABLE", "THEN", "TOP", "TRUE", "TRUNCATE", "UNION", "UPDATE", "USING", "VALUES", "WHEN",
    "WHERE", "WITH",
];

impl Token {
    /// Whether it is one of these words, unquoted, or one of these signs.
    pub fn is(&self, words: &[&str]) -> bool {
        matches!(self.kind, Kind::Word | Kind::Sign) && words.iter().any(|word| word.eq_ignore_ascii_case(&self.text))
    }

    pub fn is_name(&self) -> bool {
        self.kind == Kind::QuotedName || (self.kind == Kind::Word && !self.is(KEYWORDS))
    }
}

/// `base` is the offset of `text` in its file.
pub fn lex(text: &str, base: usize, dialect: Engine) -> Vec<Token> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let until = |end: &str| rest[2..].find(end).map_or(rest.len(), |at| 2 + at + end.len());
        let run = |fits: fn(char) -> bool| rest.char_indices().skip(1).find(|&(_, c)| !fits(c));
        let run = |fits| run(fits).map_or(rest.len(), |(at, _)| at);
        let (kind, length) = match first {
            '-' if rest.starts_with("--") => (Kind::Comment, rest.find(['\r', '\n']).unwrap_or(rest.len())),
            '/' if rest.starts_with("/*") => (Kind::Comment, until("*/")),
            '\'' => (Kind::Text, quoted(rest, '\'')),
            'N' | 'n' | 'E' | 'e' if rest[1..].starts_with('\'') => (Kind::Text, 1 + quoted(&rest[1..], '\'')),
            '"' => (Kind::QuotedName, quoted(rest, '"')),
            '[' if dialect == Engine::SqlServer => (Kind::QuotedName, quoted(rest, ']')),
            '@' => (Kind::Variable, run(is_in_word)),
            '0'..='9' => (Kind::Number, run(|c| c.is_ascii_alphanumeric() || c == '.')),
            _ if is_in_word(first) => (Kind::Word, run(is_in_word)),
            _ => (Kind::Sign, first.len_utf8()),
        };
        let (written, start) = (&rest[..length], base + text.len() - rest.len());
        let text = match (kind, first) {
            (Kind::QuotedName, '[') => written[1..].strip_suffix(']').unwrap_or(&written[1..]).replace("]]", "]"),
            (Kind::QuotedName, _) => written.trim_matches('"').trim_end().replace("\"\"", "\""),
            _ => written.to_owned(),
        };
        tokens.push(Token { kind, range: start..start + length, text });
        rest = rest[length..].trim_start();
    }
    tokens
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '#' | '$' | '@') || character == crate::ide::CURSOR
}

/// A name that is never closed ends with its word, so that the clauses after it are still seen.
fn quoted(text: &str, close: char) -> usize {
    let mut characters = text.char_indices().skip(1).peekable();
    while let Some((at, character)) = characters.next() {
        if character == close && characters.next_if(|&(_, next)| next == close).is_none() {
            return at + 1;
        }
        if close != '\'' && character == '\n' {
            break;
        }
    }
    if close == '\'' { text.len() } else { text[1..].find(|c| !is_in_word(c)).map_or(text.len(), |at| at + 1) }
}
