//! From what users wrote to a warehouse, and everything that is wrong on the way.
//!
//! An object with errors is left out of the warehouse, and whatever reads it says nothing about it.

mod collisions;
mod columns;
mod consequences;
mod declare;
mod graph;
mod historization;
mod names;
mod packages;
mod persisting;
mod report;
mod scope;
mod settings;
mod sql;
mod stored;
mod table;
#[cfg(test)]
mod tests;
mod transformation;

use std::io;

use rayon::prelude::*;

pub use names::parse_object_name;
pub use sql::beside;

use self::declare::{Body, Declarations};
use self::report::Report;
use self::scope::{Built, Scope};
use self::settings::Settings;
use self::sql::Parsed;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Reference, Warehouse};
use crate::source::Sources;
use crate::spec::{Definitions, Engine, File, Project};

/// A project's files. Their ids count from 0 in this order.
pub struct Input<'a> {
    pub project: &'a File<Option<Project>>,
    /// Ordered by path.
    pub files: &'a [File<Definitions>],
    /// Reads a `sql_file`, by its path from the project's root.
    pub read: &'a dyn Fn(&str) -> io::Result<Vec<u8>>,
}

pub struct Analysis {
    pub sources: Sources,
    /// `None` if the settings are unreadable. With errors, it lacks the objects that they affect.
    pub warehouse: Option<Warehouse>,
    /// By file and position.
    pub diagnostics: Vec<Diagnostic>,
    /// By place.
    pub references: Vec<Reference>,
}

/// Analyses for `targets`, or if there are none for those of the project.
pub fn analyze(input: &Input, targets: &[Engine]) -> Analysis {
    let mut sources = Sources::default();
    let mut report = Report::default();
    sources.add(input.project.source.clone());
    report.diagnostics.extend_from_slice(&input.project.diagnostics);
    for file in input.files {
        sources.add(file.source.clone());
        report.diagnostics.extend_from_slice(&file.diagnostics);
    }
    let warehouse = input.project.content.as_ref().map(|project| {
        let settings = Settings::new(project, targets, &mut report);
        let warehouse = resolve(input, &settings, &mut sources, &mut report);
        report.allow(&project.allow);
        warehouse
    });
    let (diagnostics, references) = report.finish(&sources);
    Analysis { sources, warehouse, diagnostics, references }
}

fn resolve(input: &Input, settings: &Settings, sources: &mut Sources, report: &mut Report) -> Warehouse {
    let declarations = Declarations::collect(input.files, settings, report);
    let texts: Vec<_> = declarations.all.iter().map(|one| sql::texts(one, input, sources)).collect();
    let mut built: Vec<Option<Built>> = declarations.all.iter().map(|_| None).collect();

    let scope = Scope { settings, declarations: &declarations, built: &built };
    let parsed: Vec<Parsed> =
        texts.into_par_iter().zip(&declarations.all).map(|(texts, one)| texts.parse(one, scope)).collect();
    let order = graph::order_objects(&declarations, &parsed, report);

    let mut parsed: Vec<_> = parsed.into_iter().map(Some).collect();
    for level in &order.levels {
        let scope = Scope { settings, declarations: &declarations, built: &built };
        let work: Vec<_> = level.iter().filter_map(|&index| Some((index, parsed[index].take()?))).collect();
        let done: Vec<_> = work.into_par_iter().map(|(index, parsed)| (index, build(index, parsed, scope))).collect();
        for (index, (object, found)) in done {
            built[index] = object.filter(|_| !order.in_cycle[index]);
            report.absorb(found);
        }
    }

    let scope = Scope { settings, declarations: &declarations, built: &built };
    let packages = packages::resolve(input.files, scope, &order, report);
    persisting::report_duplicates(scope, report);
    collisions::report(scope, &packages.list, report);
    let objects = order.sequence.iter().filter_map(|&index| {
        let mut object = built[index].take()?.object;
        packages.spell(&mut object);
        Some((object.name.clone(), object))
    });
    Warehouse {
        name: settings.name.clone(),
        dialect: settings.dialect,
        targets: settings.targets.iter().map(|target| target.engine).collect(),
        procedure_schema: settings.procedure_schema.clone(),
        identifier_case: settings.identifier_case,
        objects: objects.collect(),
        packages: packages.list,
    }
}

/// One object, once all its inputs have been built.
fn build(index: usize, mut parsed: Parsed, scope: Scope) -> (Option<Built>, Report) {
    let declaration = &scope.declarations.all[index];
    let mut report = std::mem::take(&mut parsed.report);
    let built = match declaration.body {
        Body::Table(spec) => table::build(declaration, spec, scope, &mut report),
        Body::Transformation(spec) => transformation::build(declaration, spec, &parsed, scope, &mut report),
        Body::Historization(spec) => historization::build(declaration, spec, &parsed, scope, &mut report),
        Body::Persisting(spec) => persisting::build(declaration, spec, &parsed, scope, &mut report),
        Body::Unreadable => None,
    };
    report.allow(declaration.body.allowed());
    if declaration.is_whole {
        return (built, report);
    }
    report.diagnostics.retain(|found| consequences::is_independent(found, declaration, &parsed));
    (None, report)
}
