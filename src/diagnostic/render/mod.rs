//! Diagnostics as text, for people and for programs. Every format counts columns in characters, from 1.

mod human;
mod machine;

use std::borrow::Cow;

use codespan_reporting::diagnostic as codespan;
use codespan_reporting::files::SimpleFile;
use codespan_reporting::term::{self, Config, DisplayStyle};

use super::Diagnostic;
use crate::source::{Sources, Span};

/// A message quotes the user's words, which can be of any length.
const MAX_MESSAGE_CHARS: usize = 500;

pub struct Renderer<'a> {
    pub sources: &'a Sources,
    /// The way from the current folder to the project, so that terminals and CI find the files: empty, or ending in `/`.
    pub root: &'a str,
}

impl Renderer<'_> {
    fn path(&self, span: Span) -> String {
        format!("{}{}", self.root, self.sources[span.file].path)
    }

    /// One line for each, for logs and problem matchers.
    pub fn short(&self, diagnostics: &[Diagnostic]) -> String {
        let config = Config { display_style: DisplayStyle::Short, ..Config::default() };
        let mut text = String::new();
        for group in diagnostics.chunk_by(|a, b| a.span.file == b.span.file) {
            let file = SimpleFile::new(
                one_line(&self.path(group[0].span)).into_owned(),
                &self.sources[group[0].span.file].text,
            );
            for found in group {
                let severity = if found.is_error() { codespan::Severity::Error } else { codespan::Severity::Warning };
                let diagnostic = codespan::Diagnostic::new(severity)
                    .with_code(found.code.name())
                    .with_message(format!("{} ({})", one_line(&found.message), one_line(&found.help)))
                    .with_label(codespan::Label::primary((), found.span.range()));
                text +=
                    &term::emit_into_string(&config, &file, &diagnostic).unwrap_or_else(|_| diagnostic.message + "\n");
            }
        }
        text
    }
}

/// Text that holds the user's words, as one line of bounded length that cannot steer a terminal.
pub fn one_line(text: &str) -> Cow<'_, str> {
    // Also the spaces and direction marks that come along with pasted text, and that nobody can see.
    let is_hidden = |c: char| {
        c.is_control()
            || matches!(c, '\u{A0}' | '\u{200B}' | '\u{2028}'..='\u{202F}' | '\u{2066}'..='\u{2069}' | '\u{FEFF}')
    };
    if text.len() <= MAX_MESSAGE_CHARS && !text.contains(is_hidden) {
        return text.into();
    }
    let escaped = text.chars().map(|c| if is_hidden(c) { c.escape_default().to_string() } else { c.to_string() });
    let half = MAX_MESSAGE_CHARS / 2;
    match text.chars().count().checked_sub(MAX_MESSAGE_CHARS) {
        None | Some(0) => escaped.collect(),
        Some(excess) => escaped.clone().take(half).chain(["…".into()]).chain(escaped.skip(half + excess)).collect(),
    }
}
