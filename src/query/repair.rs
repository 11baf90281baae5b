//! The tokens that the parser gets: the text's own, less what it cannot read and the analysis does not need.

use std::ops::Range;

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::text::Text;
use crate::spec::Engine::{DuckDb, Postgres, SqlServer};

const TABLE_HINTS: &[&str] = &[
    "NOLOCK",
    "READUNCOMMITTED",
    "READCOMMITTED",
    "READCOMMITTEDLOCK",
    "REPEATABLEREAD",
    "SERIALIZABLE",
    "HOLDLOCK",
    "READPAST",
    "ROWLOCK",
    "PAGLOCK",
    "TABLOCK",
    "TABLOCKX",
    "UPDLOCK",
    "XLOCK",
    "NOWAIT",
    "NOEXPAND",
    "INDEX",
    "FORCESEEK",
    "FORCESCAN",
];

/// Keywords of other engines, which are plain names in all three dialects.
const FOREIGN: &[&str] = &[
    "CLUSTER",
    "DISTRIBUTE",
    "SORT",
    "PREWHERE",
    "SETTINGS",
    "CONNECT",
    "GLOBAL",
    "MINUS",
    "PRIOR",
    "REGEXP",
    "RLIKE",
    "XOR",
    "DIV",
    "MEMBER",
];

/// Keywords elsewhere that are plain names in T-SQL.
const NOT_IN_T_SQL: &[&str] = &[
    "INTERVAL",
    "LIMIT",
    "QUALIFY",
    "LATERAL",
    "NATURAL",
    "ARRAY",
    "STRUCT",
    "MAP",
    "POSITION",
    "EXTRACT",
    "RETURNING",
    "SEMI",
    "ANTI",
    "ASOF",
    "SAMPLE",
    "EXCLUDE",
    "ANALYZE",
    "EXPLAIN",
    "MATCH",
];

pub fn repaired(text: &Text) -> Vec<TokenWithSpan> {
    let mut tokens = Vec::with_capacity(text.tokens.len());
    let mut at = 0;
    while let Some(token) = text.tokens.get(at) {
        if let Some(end) = ignored(text, at) {
            at = end;
            continue;
        }
        let mut token = token.clone();
        match &mut token.token {
            Token::Word(word) if word.keyword != Keyword::NoKeyword && is_plain_name(text, at) => {
                word.keyword = Keyword::NoKeyword
            }
            // `geography::Point(...)` calls a function.
            Token::DoubleColon if text.dialect == SqlServer => token.token = Token::Period,
            Token::SingleQuotedString(alias) | Token::NationalStringLiteral(alias) if is_alias_in_quotes(text, at) => {
                token.token = Token::make_word(alias, Some('\''));
            }
            _ => {}
        }
        tokens.push(token);
        at += 1;
    }
    tokens
}

/// The tokens of the `OPTION (...)` that starts here.
pub fn query_hint(text: &Text, at: usize) -> Option<Range<usize>> {
    let starts = text.dialect == SqlServer && text.is(at, &["OPTION"]) && *text.token(at + 1) == Token::LParen;
    starts.then(|| at..text.skip(at + 1))
}

/// The end of a hint, or of another clause that changes neither names nor types.
fn ignored(text: &Text, at: usize) -> Option<usize> {
    if text.dialect != SqlServer {
        return None;
    }
    let before = at.wrapping_sub(1);
    let hints = |at: usize| *text.token(at) == Token::LParen && text.is(at + 1, TABLE_HINTS);
    if text.is(at, &["WITH"]) && hints(at + 1) {
        Some(text.skip(at + 1))
    } else if hints(at) && *text.token(at + 2) == Token::RParen {
        Some(at + 3)
    } else if text.is(at + 1, &["JOIN"]) && text.is(at, &["LOOP", "HASH", "MERGE", "REMOTE"]) {
        text.is(before, &["INNER", "LEFT", "RIGHT", "FULL", "OUTER"]).then_some(at + 1)
    } else if text.is(at, &["WITH"]) && text.is(at + 1, &["XMLNAMESPACES"]) {
        (*text.token(text.skip(at + 2)) != Token::Comma).then(|| text.skip(at + 2))
    } else if text.is(at, &["XMLNAMESPACES"]) && text.is(before, &["WITH"]) {
        Some(text.skip(at + 1) + 1)
    } else {
        query_hint(text, at).map(|hint| hint.end)
    }
}

fn is_plain_name(text: &Text, at: usize) -> bool {
    let is_qualified = *text.token(at.wrapping_sub(1)) == Token::Period || *text.token(at + 1) == Token::Period;
    let is_called = *text.token(at + 1) == Token::LParen;
    is_qualified
        || text.is(at, FOREIGN)
        || text.is(at, &["AT"]) && !text.is(at + 1, &["TIME"])
        || text.is(at, &["START", "FORMAT"]) && !text.is(at + 1, &["TRANSACTION", "WITH", "JSON"])
        || text.is(at, &["TRIM", "SUBSTRING", "FLOOR", "CEIL", "OVERLAY", "POSITION"]) && !is_called
        || match text.dialect {
            SqlServer => text.is(at, NOT_IN_T_SQL),
            Postgres => text.is(at, &["TOP", "QUALIFY", "SEMI", "ANTI", "ASOF", "SAMPLE", "PIVOT", "UNPIVOT"]),
            DuckDb => text.is(at, &["TOP"]),
        }
}

/// T-SQL's `'Net price' = ...`, first in an item of a select list.
fn is_alias_in_quotes(text: &Text, at: usize) -> bool {
    text.dialect == SqlServer
        && *text.token(at + 1) == Token::Eq
        && text.is(at.wrapping_sub(1), &["SELECT", "DISTINCT", ","])
}
