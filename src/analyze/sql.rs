//! An object's SQL, for each target, and the objects that it reads.

use std::sync::Arc;

use super::Input;
use super::declare::{Body, Declaration};
use super::report::Report;
use super::scope::{Recorder, Scope};
use super::settings::Settings;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Naming, ObjectName, Select};
use crate::query::{self, Query, Script};
use crate::source::{Excerpt, SourceFile, Sources, Span};
use crate::spec::{ByTarget, Engine, LoadType};
use crate::yaml::{self, Spanned};

/// An object's SQL as text.
#[derive(Default)]
pub struct Texts {
    key: Span,
    variants: Vec<(Option<Engine>, Option<Excerpt>)>,
    report: Report,
}

/// What can be known of an object without the columns of others.
#[derive(Default)]
pub struct Parsed {
    /// An operation's source.
    pub source: Option<usize>,
    /// Each declaration that it reads, and where it says so.
    pub inputs: Vec<(usize, Span)>,
    /// The names that its SQL could have meant, if they were defined.
    pub absent: Vec<ObjectName>,
    /// Whether it reads something whose definition could not be read.
    pub has_lost_input: bool,
    /// Those that could be parsed, even if no target needs them, so that types do not depend on the targets.
    pub variants: Vec<Variant>,
    pub report: Report,
}

pub struct Variant {
    pub sql: Sql,
    pub span: Span,
    pub dialect: Engine,
    pub targets: Vec<Naming>,
}

pub enum Sql {
    Query(Box<Query>),
    Unanalysed(Select),
    Script(Box<Script>),
}

pub fn has_files(declaration: &Declaration) -> bool {
    matches!(declaration.body, Body::Transformation(spec) if spec.sql_file.is_some())
}

pub fn texts(declaration: &Declaration, input: &Input, sources: &mut Sources) -> Texts {
    let (written, in_files): (Option<&ByTarget>, bool) = match declaration.body {
        Body::Transformation(spec) => (spec.sql.as_ref().or(spec.sql_file.as_ref()), spec.sql.is_none()),
        Body::Persisting(spec) if spec.load.as_deref() == Some(&LoadType::Manual) => (spec.procedure.as_ref(), false),
        _ => (None, false),
    };
    let Some(written) = written else { return Texts::default() };
    let mut report = Report::default();
    let variants = written.variants.iter().map(|(engine, text)| {
        let excerpt = if in_files {
            load(text, input, sources, &mut report)
        } else {
            Some(text.excerpt(&sources[text.span.file].text))
        };
        (*engine, excerpt)
    });
    Texts { key: written.key, variants: variants.collect(), report }
}

fn load(written: &Spanned<String>, input: &Input, sources: &mut Sources, report: &mut Report) -> Option<Excerpt> {
    let help = "write the path of a file in the project, relative to this file";
    let unreadable = |message: String| Diagnostic::new(Code::UnreadableFile, written.span, message, help);
    let Some(path) = beside(&sources[written.span.file].path, written) else {
        return report.fail(unreadable(format!("`{}` is outside the project", written.value)));
    };
    let id = match sources.find(&path) {
        Some(id) => id,
        None => {
            let bytes = match (input.read)(&path) {
                Ok(bytes) => bytes,
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                    let from_root = beside("", written).filter(|other| *other != path && (input.read)(other).is_ok());
                    let up = "../".repeat(sources[written.span.file].path.matches('/').count());
                    report
                        .suggest(unreadable(format!("there is no file `{path}`")), from_root.map(|other| up + &other));
                    return None;
                }
                Err(error) => return report.fail(unreadable(format!("`{path}` cannot be read: {error}"))),
            };
            let (text, fault) = yaml::decode(sources.next_id(), &bytes);
            let id = sources.add(Arc::new(SourceFile::new(path, text)));
            if let Some(fault) = fault {
                return report.fail(Diagnostic { code: Code::UnreadableFile, ..fault });
            }
            id
        }
    };
    Some(yaml::whole_file(id, &sources[id].text))
}

/// The path from the project's root of one that is relative to `file`, unless it leads out.
pub fn beside(file: &str, relative: &str) -> Option<String> {
    if relative.starts_with(['/', '\\']) || relative.contains(':') {
        return None;
    }
    let mut parts: Vec<_> = file.split('/').collect();
    parts.pop();
    for part in relative.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

impl Texts {
    pub fn are_readable(&self) -> bool {
        !self.report.has_errors()
    }

    pub fn parse(self, declaration: &Declaration, scope: Scope) -> Parsed {
        let Texts { key, variants, report } = self;
        let mut parsed = Parsed { report, ..Parsed::default() };
        let engines: Vec<_> = variants.iter().map(|(engine, _)| *engine).collect();
        parsed.report.diagnostics.extend(uncovered(&engines, key, scope.settings));
        for (engine, excerpt) in variants {
            let Some(excerpt) = excerpt else { continue };
            let serves = |target: &&Naming| match engine {
                Some(engine) => engine == target.engine,
                None => !engines.contains(&Some(target.engine)),
            };
            let targets = scope.settings.targets.iter().filter(serves).copied().collect();
            let dialect = engine.unwrap_or(scope.settings.dialect);
            let sql = match declaration.body {
                Body::Transformation(spec) if spec.analyze.as_deref() == Some(&false) => {
                    query::unanalysed(&excerpt, dialect).map(Sql::Unanalysed)
                }
                Body::Transformation(_) => Query::parse(&excerpt, dialect).map(|query| Sql::Query(query.into())),
                _ => Script::parse(&excerpt, dialect).map(|script| Sql::Script(script.into())),
            };
            match sql {
                Ok(sql) => parsed.variants.push(Variant { sql, span: excerpt.span, dialect, targets }),
                Err(diagnostic) => parsed.report.push(diagnostic),
            }
        }
        parsed.find_inputs(declaration, scope);
        parsed
    }
}

fn uncovered(engines: &[Option<Engine>], key: Span, settings: &Settings) -> Option<Diagnostic> {
    if engines.is_empty() || engines.contains(&None) {
        return None;
    }
    let target = settings.targets.iter().find(|target| !engines.contains(&Some(target.engine)))?.engine;
    let help = format!("add `{}:`, or `default:` in the project's dialect", target.key());
    Some(Diagnostic::new(Code::MissingKey, key, format!("there is no SQL for {target}"), help))
}

impl Parsed {
    fn find_inputs(&mut self, declaration: &Declaration, scope: Scope) {
        let (source, depends_on) = match declaration.body {
            Body::Historization(spec) => (Some(&spec.source), &[][..]),
            Body::Persisting(spec) => (Some(&spec.source), &[][..]),
            Body::Transformation(spec) => (None, &*spec.depends_on),
            Body::Table(_) | Body::Unreadable => return,
        };
        let declarations = scope.declarations;
        let mut found = Vec::new();
        if let Some(source) = source {
            self.source = declarations.find(source, source.span, &mut self.report);
            found.push((self.source, source.span));
        }
        found.extend(depends_on.iter().map(|name| (declarations.find(name, name.span, &mut self.report), name.span)));
        let catalog = Recorder { scope, absent: Default::default() };
        let context = query::Context { catalog: &catalog, ..scope.context(&declaration.name) };
        for variant in &self.variants {
            let names = match &variant.sql {
                Sql::Query(query) => query.inputs(context),
                Sql::Script(script) => {
                    script.inputs(context).into_iter().filter(|(name, _)| *name != declaration.name).collect()
                }
                Sql::Unanalysed(_) => Vec::new(),
            };
            found.extend(names.iter().map(|(name, span)| (declarations.index(name), *span)));
        }
        self.absent = catalog.absent.into_inner().unwrap_or_default();
        self.has_lost_input = found.iter().any(|(index, _)| index.is_none());
        self.inputs = found.into_iter().filter_map(|(index, span)| Some((index?, span))).collect();
        self.inputs.sort_by_key(|&(index, _)| &declarations.all[index].name);
        self.inputs.dedup_by_key(|(index, _)| *index);
    }

    /// `None` if any of them has errors.
    pub fn input_names(&self, scope: Scope) -> Option<Vec<ObjectName>> {
        let names = self.inputs.iter().map(|&(index, _)| Some(scope.built[index].as_ref()?.object.name.clone()));
        names.collect::<Option<_>>().filter(|_| !self.has_lost_input)
    }
}
