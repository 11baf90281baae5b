//! Whole scripts, put together from one section for each object.

use std::sync::Arc;

use minijinja::{Value, context};
use rayon::prelude::*;

use super::Error;
use super::layout::{clause, indent, list};
use super::writer::Writer;
use crate::model::derived::RUN_ALL;
use crate::model::{Kind, Name, Object, ObjectName, Package, Transformation, Warehouse};
use crate::plan::{self, Deployment, LOAD_TIME, Load, Table, Variable};
use crate::spec::Engine;

/// One object's SQL. It is written once, however many scripts hold it.
pub struct Section {
    /// Creates its table or view; empty for an external table.
    pub definition: Arc<str>,
    /// Loads it: a procedure, or the statements themselves. Empty unless it is an operation's target.
    pub routine: Arc<str>,
}

pub struct Scripts<'a> {
    warehouse: &'a Warehouse,
    writer: Writer,
}

impl<'a> Scripts<'a> {
    pub fn new(warehouse: &'a Warehouse, engine: Engine) -> Result<Self, Error> {
        Ok(Self { warehouse, writer: Writer::new(warehouse, engine)? })
    }

    /// In the order of the warehouse's objects.
    pub fn sections(&self) -> Result<Vec<Section>, Error> {
        let objects: Vec<_> = self.warehouse.objects.values().collect();
        objects.par_iter().map(|object| self.section(object)).collect()
    }

    pub fn section(&self, object: &Object) -> Result<Section, Error> {
        let definition = match (&object.kind, Table::of(object)) {
            (Kind::Transformation(view), _) => self.view(object, view)?,
            (_, Some(table)) => self.table(&table, &heading(object))?,
            (_, None) => String::new(),
        };
        let routine = Load::of(self.warehouse, object).map(|load| self.operation(object, &load)).transpose()?;
        Ok(Section { definition: definition.into(), routine: routine.unwrap_or_default().into() })
    }

    /// Deploys one package, or everything.
    pub fn deploy(&self, sections: &[Section], plan: &Deployment, package: Option<&Package>) -> Result<String, Error> {
        let writer = &self.writer;
        let sections = || plan.objects.iter().filter_map(|object| self.find(sections, &object.name));
        let mut parts: Vec<Arc<str>> = sections().map(|section| section.definition.clone()).collect();
        if writer.dialect.has_procedures() {
            parts.extend(sections().map(|section| section.routine.clone()).filter(|routine| !routine.is_empty()));
            for package in self.packages(package) {
                parts.push(self.package(package)?.into());
            }
            if package.is_none() {
                let calls = self.warehouse.packages.iter().map(Package::procedure);
                parts.push(self.caller(&Name::new(RUN_ALL), "Runs every package, in order.", calls)?.into());
            }
        }
        let own_tables = plan.own_tables.iter().map(|(table, about)| self.table(table, about));
        let context = context! {
            heading => self.script_heading("Deploys", package),
            own_schema => writer.name_context(&self.warehouse.procedure_schema),
            own_tables => own_tables.collect::<Result<Value, Error>>()?,
            checks => writer.steps(&plan.checks)?,
            work_tables => writer.work_tables(&plan.checks),
            schemas => plan.schemas.iter().map(|schema| writer.name_context(schema)).collect::<Value>(),
            swaps => plan.swaps,
            parts => parts.into_iter().collect::<Value>(),
        };
        Ok(writer.render("deploy", context)? + "\n")
    }

    /// Runs one package, or all.
    pub fn run(&self, sections: &[Section], package: Option<&Package>) -> Result<String, Error> {
        let operations = self.packages(package).iter().flat_map(|package| &package.operations);
        let routines = operations.filter_map(|name| self.find(sections, name)).map(|section| section.routine.clone());
        let context = context! {
            heading => self.script_heading("Runs", package),
            procedure => self.procedure(&package.map_or(Name::new(RUN_ALL), Package::procedure)),
            routines => routines.collect::<Value>(),
        };
        Ok(self.writer.render("run", context)? + "\n")
    }

    pub fn routine(&self, object: &Object) -> Result<String, Error> {
        match object.procedure().filter(|_| self.writer.dialect.has_procedures()) {
            Some(name) => Ok(self.procedure(&name)),
            None => {
                let routines = Value::from_iter([self.section(object)?.routine]);
                self.writer.render("run", context! { heading => format!("Loads {}.", object.name), routines })
            }
        }
    }

    pub fn body(&self, object: &Object) -> Result<String, Error> {
        Load::of(self.warehouse, object).map_or(Ok(String::new()), |load| self.body_of(&load))
    }

    fn table(&self, table: &Table, heading: &str) -> Result<String, Error> {
        self.writer.render("table", context! { heading, table => self.writer.table_context(table) })
    }

    fn view(&self, object: &Object, view: &Transformation) -> Result<String, Error> {
        let writer = &self.writer;
        let select = view.sql.get(&writer.naming.engine).cloned().unwrap_or_default();
        let query = match plan::view_columns(object, view, "src") {
            None => select.with + &select.body,
            Some(columns) => {
                let items = columns.iter().map(|(name, value)| writer.item(value, Some(name)));
                format!(
                    "{}{}\nFROM (\n{}\n) AS src",
                    select.with,
                    clause("SELECT", &list(items)),
                    select.body.trim_end()
                )
            }
        };
        // A semicolon must not land in a line comment.
        let query = query.trim();
        let end = if query.lines().last().is_some_and(|line| line.contains("--")) { "\n;" } else { ";" };
        writer.render("view", context! { heading => heading(object), name => writer.object(&object.name), query, end })
    }

    fn operation(&self, object: &Object, load: &Load) -> Result<String, Error> {
        let writer = &self.writer;
        let variable = |(variable, first): &(Variable, plan::Expr)| {
            context! { value => writer.expr(first), ..self.variable(variable) }
        };
        let body = self.body_of(load)?;
        let context = context! {
            heading => format!("Loads {}. {}", object.name, plan::summary(object)),
            procedure => object.procedure().map(|name| self.procedure(&name)),
            load_time => self.variable(&LOAD_TIME),
            variables => load.variables.iter().map(variable).collect::<Value>(),
            before => writer.steps(&load.before)?,
            body => if load.is_manual || !writer.dialect.has_procedures() { body } else { indent(&body, 8) },
            after => writer.steps(&load.after)?,
            on_failure => writer.steps(std::slice::from_ref(&load.on_failure))?,
            is_manual => load.is_manual,
        };
        writer.render("operation", context)
    }

    /// It declares and cleans up what it alone uses, so that it can be pasted into a manual routine.
    fn body_of(&self, load: &Load) -> Result<String, Error> {
        let steps = self.writer.steps(&load.body)?;
        if load.is_manual {
            return Ok(steps);
        }
        let variables = load.body_variables().into_iter().map(|variable| self.variable(variable)).collect::<Value>();
        self.writer.render("body", context! { steps, variables, work_tables => self.writer.work_tables(&load.body) })
    }

    fn package(&self, package: &Package) -> Result<String, Error> {
        let description = package.description.as_deref().unwrap_or_default();
        let calls = package.operations.iter().filter_map(|name| self.warehouse.objects.get(name)?.procedure());
        self.caller(&package.procedure(), &format!("Runs the package {}.\n{description}", package.name), calls)
    }

    /// A procedure that calls others with one load time.
    fn caller(&self, name: &Name, heading: &str, calls: impl Iterator<Item = Name>) -> Result<String, Error> {
        let calls = calls.map(|call| self.procedure(&call)).collect::<Value>();
        self.writer.render("package", context! { heading, procedure => self.procedure(name), calls })
    }

    fn variable(&self, variable: &Variable) -> Value {
        context! { name => variable.name, type => self.writer.ty(&variable.ty) }
    }

    fn procedure(&self, name: &Name) -> String {
        self.writer.object(&ObjectName { schema: self.warehouse.procedure_schema.clone(), name: name.clone() })
    }

    fn packages<'p>(&'p self, only: Option<&'p Package>) -> &'p [Package] {
        only.map_or(&self.warehouse.packages, std::slice::from_ref)
    }

    fn find<'s>(&self, sections: &'s [Section], name: &ObjectName) -> Option<&'s Section> {
        sections.get(self.warehouse.objects.get_index_of(name)?)
    }

    fn script_heading(&self, verb: &str, package: Option<&Package>) -> String {
        let what = package.map_or("everything".into(), |package| format!("the package {}", package.name));
        let (project, engine) = (&self.warehouse.name, self.writer.naming.engine);
        format!("{verb} {what} of {project} on {engine}.\nWritten by dwhc: change the definitions, not this file.")
    }
}

fn heading(object: &Object) -> String {
    let what = match &object.kind {
        Kind::Table(_) => "a source table".into(),
        Kind::Transformation(_) => "a transformation".into(),
        Kind::Historization(history) => format!("the history of {}", history.operation.source),
        Kind::Persisting(persisting) => format!("the stored rows of {}", persisting.operation.source),
    };
    format!("{}: {what}.\n{}", object.name, object.description.as_deref().unwrap_or_default())
}
