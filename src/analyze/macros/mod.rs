//! The project's macros, and the SQL that their calls stand for.

mod scan;

use std::collections::BTreeMap;
use std::ops::Range;

use minijinja::{AutoEscape, Environment, Error, ErrorKind, UndefinedBehavior};

pub use scan::definitions;

use super::report::Report;
use crate::diagnostic::{Code, Diagnostic, closest};
use crate::source::{Excerpt, Sources, Span};
use crate::spec::{Definitions, Engine, File};
use crate::value;

/// The template that holds all macros, so that each can call any other.
const LIBRARY: &str = "macros";
/// MiniJinja's measure of work and memory, for one call. All calls in one value get five times as much.
const FUEL: u64 = 200_000;
const MAX_OUTPUT: usize = 1 << 20;
const MAX_DEPTH: usize = 200;
const STACK: usize = 16 << 20;

pub struct Macros {
    environment: Environment<'static>,
    /// The sound texts, one after the other.
    text: String,
    /// Each of them, after its offset in `text`.
    parts: Vec<(usize, Excerpt)>,
    /// Where each macro is defined, and whether its text is sound.
    names: BTreeMap<String, (Span, bool)>,
}

/// A call that was expanded.
pub struct Call {
    span: Span,
    /// The start of what it gave, for a message.
    shown: String,
}

impl Call {
    pub fn all_in(sql: &Excerpt) -> impl Iterator<Item = Call> {
        sql.expansions.iter().map(|(range, call)| {
            let words: Vec<_> = sql.text[range.clone()].split_whitespace().take(40).collect();
            Call { span: call.span, shown: value::quote(&words.join(" ")) }
        })
    }
}

/// A mistake in what a macro gave is reported at its call, which a fix must not replace.
pub fn explain(calls: &[Call], report: &mut Report) {
    for found in &mut report.diagnostics {
        let overlaps = |call: &&Call| {
            call.span.file == found.span.file && found.span.start <= call.span.start && call.span.end <= found.span.end
        };
        if let Some(call) = calls.iter().find(overlaps) {
            found.fix = None;
            found.help = format!("{} (the macro gives {})", found.help, call.shown);
        }
    }
}

impl Macros {
    pub fn collect(files: &[File<Definitions>], sources: &Sources, report: &mut Report) -> Macros {
        let mut environment = Environment::new();
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_debug(true);
        environment.set_fuel(Some(FUEL));
        environment.set_recursion_limit(MAX_DEPTH);
        let mut macros = Macros { environment, text: String::new(), parts: Vec::new(), names: BTreeMap::new() };
        for written in files.iter().flat_map(|file| &file.content.macros) {
            macros.add(written.excerpt(&sources[written.span.file].text), report);
        }
        let added = with_stack(|| macros.environment.add_template_owned(LIBRARY, macros.text.clone()));
        if let (Err(error), Some((_, first))) = (added, macros.parts.first()) {
            report.push(failure(&error, macros.locate(&error).unwrap_or(first.span)));
        }
        macros
    }

    /// All that an expansion depends on.
    pub fn text(&self) -> &str {
        &self.text
    }

    fn add(&mut self, part: Excerpt, report: &mut Report) {
        let place = |range: Option<Range<usize>>| range.map_or(part.span, |range| part.locate(range));
        let outcome = with_stack(|| self.environment.template_from_str(&part.text)?.render_with_spans(()));
        let fault = match outcome {
            Err(error) => Some(failure(&error, place(error.range()))),
            Ok((output, spans)) => {
                spans.iter().find(|span| !output[span.output_range()].trim().is_empty()).map(|stray| {
                    let (range, help) =
                        (stray.source_range(), "put it between `{% macro name() %}` and `{% endmacro %}`");
                    let start = range.end - part.text.get(range.clone()).unwrap_or_default().trim_start().len();
                    Diagnostic::new(Code::MacroError, place(Some(start..range.end)), "this text is in no macro", help)
                })
            }
        };
        for name in definitions(&part.text) {
            let (text, span) = (&part.text[name.clone()], part.locate(name));
            let &mut (first, _) = self.names.entry(text.into()).or_insert((span, fault.is_none()));
            if first != span {
                let message = format!("the macro `{text}` is defined twice");
                let twice = Diagnostic::new(Code::DuplicateObject, span, message, "rename one of the two");
                report.push(twice.label(first, "first defined here"));
            }
        }
        match fault {
            Some(fault) => report.push(fault),
            None => {
                let start = self.text.len();
                self.text.extend([&part.text, "\n"]);
                self.parts.push((start, part));
            }
        }
    }

    /// With each call replaced by what it gives. `None` after a mistake, which may be one in a macro's text.
    pub fn expand(&self, sql: Excerpt, dialect: Engine, report: &mut Report) -> Option<Excerpt> {
        if !sql.text.contains("{{") {
            return Some(sql);
        }
        let mut expanded = Excerpt { span: sql.span, ..Excerpt::default() };
        let (mut copied, mut fuel, mut is_sound) = (0, 0, true);
        for site in scan::calls(&sql.text, dialect, |name| self.names.contains_key(name)) {
            let whole = self.check(&sql, site, report);
            let call = whole.clone().map(|whole| sql.part(whole));
            let result = call.as_ref().and_then(|call| self.call(call, report));
            let (Some(whole), Some(call), Some((output, used))) = (whole, call, result) else {
                is_sound = false;
                // Each further call could use up its fuel too.
                fuel += FUEL;
                if fuel > 5 * FUEL { break } else { continue }
            };
            expanded.append(&sql, copied..whole.start);
            (copied, fuel) = (whole.end, fuel + used);
            let start = expanded.text.len();
            expanded.text.push_str(&output);
            if fuel > 5 * FUEL || expanded.text.len() > sql.text.len() + MAX_OUTPUT {
                return report.fail(too_much(call.span));
            }
            expanded.expansions.push((start..expanded.text.len(), call));
        }
        expanded.append(&sql, copied..sql.text.len());
        is_sound.then_some(expanded)
    }

    /// The bytes of a call that can be made.
    fn check(&self, sql: &Excerpt, site: scan::Site, report: &mut Report) -> Option<Range<usize>> {
        let (name, span) = (&sql.text[site.name.clone()], sql.locate(site.name.clone()));
        let mistake = |message: String, help: &str| Diagnostic::new(Code::MacroError, span, message, help);
        match self.names.get(name) {
            None => {
                let help = match name {
                    "ref" | "source" => "write the object's name as `Schema.Object`; dwhc finds what the SQL reads",
                    "var" => "write `@Name`, and declare it under `variables` in dwhc.yaml",
                    _ => "define it under `macros:` in any definition file",
                };
                let unknown = Diagnostic::new(Code::UnknownMacro, span, format!("there is no macro `{name}`"), help);
                report.fail(unknown.did_you_mean(closest(name, self.names.keys())))
            }
            Some(_) if site.whole.is_none() => {
                report.fail(mistake(format!("this call of `{name}` never ends"), "close its quotes, and add `}}`"))
            }
            Some(_) if !sql.text[site.name.end..].trim_start().starts_with('(') => report
                .fail(mistake(format!("`{name}` is not called"), "add parentheses").fix(span, format!("{name}()"))),
            Some((_, is_sound)) => site.whole.filter(|_| *is_sound),
        }
    }

    /// What a call gives, and the fuel that it took.
    fn call(&self, call: &Excerpt, report: &mut Report) -> Option<(String, u64)> {
        let mut used: Vec<_> = scan::words(&call.text).filter(|word| self.names.contains_key(*word)).collect();
        used.sort_unstable();
        used.dedup();
        let import = format!("{{% from '{LIBRARY}' import {} %}}", used.join(", "));
        let source = import.clone() + &call.text;
        let outcome = with_stack(|| {
            let rendered = self.environment.template_from_str(&source)?.render_captured(())?;
            let fuel = rendered.state().fuel_levels().map_or(0, |(used, _)| used);
            Ok::<_, Error>((rendered.output().trim().replace('\r', ""), fuel))
        });
        let error = match outcome {
            Ok((mut output, fuel)) => {
                // What follows the call must not land in a comment.
                output.extend(output.lines().last().is_some_and(|line| line.contains("--")).then_some('\n'));
                return Some((output, fuel));
            }
            Err(error) => error,
        };
        let detail = error.detail().unwrap_or_default();
        let is_broken = |name: &str| self.names.get(name).is_some_and(|(_, is_sound)| !is_sound);
        match self.locate(&error) {
            _ if error.kind() == ErrorKind::UnknownFunction && scan::words(detail).any(is_broken) => None,
            _ if error.kind() == ErrorKind::OutOfFuel || detail.contains("recursion limit") => {
                report.fail(too_much(call.span))
            }
            Some(inside) => report.fail(failure(&error, call.span).label(inside, "it fails here, in the macro")),
            None => {
                let in_call = |at: usize| at.saturating_sub(import.len()).min(call.text.len());
                let span = error.range().map_or(call.span, |at| call.locate(in_call(at.start)..in_call(at.end)));
                report.fail(failure(&error, span))
            }
        }
    }

    /// The place of an error in the macros' text.
    fn locate(&self, error: &Error) -> Option<Span> {
        let range = error.range().filter(|_| error.name() == Some(LIBRARY))?;
        let (start, part) = self.parts.iter().rfind(|(start, _)| *start <= range.start)?;
        Some(part.locate(range.start - start..range.end - start))
    }
}

fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK, STACK, work)
}

fn failure(error: &Error, span: Span) -> Diagnostic {
    let help = match error.kind() {
        ErrorKind::UndefinedError => "pass every argument that has no default, and put a column's name in quotes",
        ErrorKind::TooManyArguments => "pass only the arguments that the macro names",
        _ => "correct it; macros are written in MiniJinja, which is much like Jinja",
    };
    let detail = error.detail().map(|detail| format!(": {}", value::printable(detail))).unwrap_or_default();
    Diagnostic::new(Code::MacroError, span, format!("{}{detail}", error.kind()), help)
}

fn too_much(call: Span) -> Diagnostic {
    let message = "this call does too much work, or gives more than 1 MiB of SQL";
    Diagnostic::new(Code::LimitExceeded, call, message, "look for a loop or a recursion that does not end")
}
