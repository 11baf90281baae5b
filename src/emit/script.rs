//! Whole scripts, put together from one section for each object.

use std::sync::Arc;

use minijinja::{Value, context};
use rayon::prelude::*;

use super::Error;
use super::layout::{clause, indent, list};
use super::planned::Deployed;
use super::writer::Writer;
use crate::model::derived::RUN_ALL;
use crate::model::{self, Kind, Name, Object, ObjectName, Package, Sql, Transformation, Warehouse};
use crate::plan::{self, Deployment, LOAD_TIME, Load, Table, Variable};
use crate::spec::Engine;

/// One object's SQL. It is written once, however many scripts hold it.
#[derive(Default)]
pub struct Section {
    /// Creates its table or view; empty for an external table.
    pub definition: Arc<str>,
    /// Loads it: a procedure, or the statements themselves. Empty unless it is an operation's target.
    pub routine: Arc<str>,
    /// Tells the script's helper routines of both.
    planned: String,
    /// Changes its deployed table, on an engine whose routines cannot.
    reshape: Arc<str>,
    pub deployed: Vec<Deployed>,
}

pub struct Scripts<'a> {
    warehouse: &'a Warehouse,
    writer: Writer,
    /// dwhc's own tables and helper routines, with which every deployment starts.
    preamble: Arc<str>,
}

impl Section {
    fn record(&mut self, writer: &Writer, kind: &str, name: &ObjectName, statements: &str) {
        let deployed = Deployed::new(name, statements);
        if !self.planned.is_empty() {
            self.planned.push('\n');
        }
        self.planned += &writer.plan_routine(kind, name, &deployed);
        self.deployed.push(deployed);
    }
}

impl<'a> Scripts<'a> {
    pub fn new(warehouse: &'a Warehouse, engine: Engine) -> Result<Self, Error> {
        let writer = Writer::new(warehouse, engine)?;
        let table = |(table, heading): (Table, &str)| {
            writer.render("table", context! { heading, table => writer.table_context(&table) })
        };
        let mut parts = plan::own_tables(warehouse).into_iter().map(table).collect::<Result<Vec<_>, _>>()?;
        parts.push(writer.render("helpers", context! {})?);
        Ok(Self { warehouse, preamble: parts.join("\n\n").into(), writer })
    }

    /// In the order of the warehouse's objects.
    pub fn sections(&self) -> Result<Vec<Section>, Error> {
        let objects: Vec<_> = self.warehouse.objects.values().collect();
        objects.par_iter().map(|object| self.section(object)).collect()
    }

    pub fn section(&self, object: &Object) -> Result<Section, Error> {
        let writer = &self.writer;
        let mut section = Section::default();
        if let Kind::Transformation(view) = &object.kind {
            section.definition = self.view(object, view)?.into();
            // The same text gives other columns when the types that it reads change.
            section.record(writer, "view", &object.name, &format!("{}{}", section.definition, plan::shape(object)));
        } else if let Some(table) = Table::of(object) {
            let context = writer.table_context(&table);
            section.definition =
                writer.render("table", context! { heading => heading(object), table => context.clone() })?.into();
            let deployed = Deployed::new(&object.name, &format!("{}{}", section.definition, plan::shape(object)));
            section.planned = writer.plan_table(self.warehouse, object, &table, &deployed);
            section.deployed.push(deployed);
            if !writer.dialect.has_procedures() {
                section.reshape = self.reshape(object, context)?.into();
            }
        }
        if let (Some(load), Some(procedure)) = (Load::of(self.warehouse, object), object.procedure()) {
            section.routine = self.operation(object, &load)?.into();
            if writer.dialect.has_procedures() {
                section.record(writer, "procedure", &self.in_own_schema(&procedure), &section.routine.clone());
            }
        }
        Ok(section)
    }

    /// The procedures that run one package, or those that run each and all.
    pub fn callers(&self, package: Option<&Package>) -> Result<Vec<Section>, Error> {
        if !self.writer.dialect.has_procedures() {
            return Ok(Vec::new());
        }
        let mut callers =
            self.packages(package).iter().map(|package| self.package(package)).collect::<Result<Vec<_>, _>>()?;
        if package.is_none() {
            let calls = self.warehouse.packages.iter().map(Package::procedure);
            callers.push(self.caller(&Name::new(RUN_ALL), "Runs every package, in order.", calls)?);
        }
        Ok(callers)
    }

    /// Deploys one package, or everything.
    pub fn deploy(
        &self,
        sections: &[Section],
        plan: &Deployment<'a>,
        package: Option<&Package>,
    ) -> Result<String, Error> {
        let writer = &self.writer;
        let callers = self.callers(package)?;
        let deployed = |object: &&'a Object| Some((*object, self.find(sections, &object.name)?.deployed.first()?));
        let deployed: Vec<_> = plan.objects.iter().filter_map(deployed).collect();
        let sections = || plan.objects.iter().filter_map(|object| self.find(sections, &object.name)).chain(&callers);
        let texts = |text: fn(&Section) -> &Arc<str>| {
            sections().map(text).filter(|text| !text.is_empty()).cloned().collect::<Value>()
        };
        let context = context! {
            heading => self.script_heading("Deploys", package),
            own_schema => writer.name_context(&self.warehouse.procedure_schema),
            preamble => self.preamble.clone(),
            plan => writer.begin_plan(&self.warehouse.name, package.is_none()),
            plan_tables => writer.plan_tables(),
            planned => sections().map(|section| section.planned.as_str()).collect::<Vec<_>>().join("\n"),
            is_whole => package.is_none(),
            schemas => plan.schemas.iter().map(|schema| writer.name_context(schema)).collect::<Value>(),
            reshapes => texts(|section| &section.reshape),
            definitions => texts(|section| &section.definition),
            routines => texts(|section| &section.routine),
            ..writer.dialect.deployment(writer, self.warehouse, &deployed)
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
            parameters => self.parameters()?,
        };
        Ok(self.writer.render("run", context)? + "\n")
    }

    pub fn routine(&self, object: &Object) -> Result<String, Error> {
        match object.procedure().filter(|_| self.writer.dialect.has_procedures()) {
            Some(name) => Ok(self.procedure(&name)),
            None => {
                let routines = Value::from_iter([self.section(object)?.routine]);
                self.writer.render("run", context! { heading => format!("Loads {}.", object.name), routines, parameters => self.parameters()? })
            }
        }
    }

    pub fn body(&self, object: &Object) -> Result<String, Error> {
        match Load::of(self.warehouse, object) {
            Some(Load { manual: Some(sql), .. }) => self.writer.verbatim(sql).map(str::to_owned),
            Some(load) => match self.writer.dialect.folded(&self.writer, self.warehouse, object) {
                Some(folded) => folded.map(|[statement, _]| statement),
                None => self.generated(&load),
            },
            None => Ok(String::new()),
        }
    }

    fn reshape(&self, object: &Object, table: Value) -> Result<String, Error> {
        let former = |name: &ObjectName| context! { id => plan::id(name), name => self.writer.name(&name.name), qualified => self.writer.object(name) };
        let renamed = |(name, former): &(Name, Name)| context! { name => self.writer.name(name), former => self.writer.name(former) };
        let context = context! {
            table,
            former => object.renamed.from.iter().map(former).collect::<Value>(),
            renamed_columns => object.renamed.columns.iter().map(renamed).collect::<Value>(),
            adopts => object.operation().is_some_and(|operation| operation.adopt),
            is_source => object.operation().is_none(),
        };
        self.writer.render("reshape", context)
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
        let heading = format!("Loads {}. {}", object.name, plan::summary(object));
        if let Some([body, log]) = writer.dialect.folded(writer, self.warehouse, object).transpose()? {
            return writer.render("operation", context! { heading, body, log });
        }
        let variable = |(variable, first): &(Variable, plan::Expr)| {
            context! { value => writer.expr(first), ..self.variable(variable) }
        };
        let margin = if writer.dialect.has_procedures() { 8 } else { 0 };
        let generated = self.generated(load)?;
        let users = |heading: &str, sql: Option<&Sql>| -> Result<_, Error> {
            Ok(sql
                .map(|sql| writer.verbatim(sql))
                .transpose()?
                .map(|sql| format!("{}-- {heading}\n{sql}", " ".repeat(margin))))
        };
        let body = [
            users("pre_script", load.pre_script)?,
            Some(indent(&generated, margin)).filter(|_| !generated.is_empty()),
            users("The definition's own routine.", load.manual)?,
            users("post_script", load.post_script)?,
        ];
        let context = context! {
            heading,
            procedure => object.procedure().map(|name| self.procedure(&name)),
            load_time => self.variable(&LOAD_TIME),
            variables => load.variables.iter().map(variable).collect::<Value>(),
            before => writer.steps(&load.before)?,
            body => body.into_iter().flatten().collect::<Vec<_>>().join("\n\n"),
            parameters => self.parameters()?,
            after => writer.steps(&load.after)?,
            on_failure => writer.steps(std::slice::from_ref(&load.on_failure))?,
            has_users_sql => load.has_users_sql,
        };
        writer.render("operation", context)
    }

    /// It declares and cleans up what it alone uses, so that it can be pasted into a manual routine.
    fn generated(&self, load: &Load) -> Result<String, Error> {
        let steps = self.writer.steps(&load.body)?;
        let variables = load.body_variables().into_iter().map(|variable| self.variable(variable)).collect::<Value>();
        self.writer.render("body", context! { steps, variables, work_tables => self.writer.work_tables(&load.body) })
    }

    fn package(&self, package: &Package) -> Result<Section, Error> {
        let description = package.description.as_deref().unwrap_or_default();
        let calls = package.operations.iter().filter_map(|name| self.warehouse.objects.get(name)?.procedure());
        self.caller(&package.procedure(), &format!("Runs the package {}.\n{description}", package.name), calls)
    }

    /// A procedure that calls others with one load time.
    fn caller(&self, name: &Name, heading: &str, calls: impl Iterator<Item = Name>) -> Result<Section, Error> {
        let calls = calls.map(|call| self.procedure(&call)).collect::<Value>();
        let routine = self.writer.render(
            "package",
            context! { heading, procedure => self.procedure(name), calls, parameters => self.parameters()? },
        )?;
        let mut section = Section::default();
        section.record(&self.writer, "procedure", &self.in_own_schema(name), &routine);
        Ok(Section { routine: routine.into(), ..section })
    }

    /// The run-time variables, which every procedure takes.
    fn parameters(&self) -> Result<Value, Error> {
        let writer = &self.writer;
        let parameter = |variable: &model::Variable| {
            Ok(context! {
                name => variable.name.as_str(),
                inside => writer.naming.variable(&variable.name),
                type => writer.ty(&variable.parameter_type()),
                default => variable.default.as_ref().map_or(Ok("NULL"), |sql| writer.verbatim(sql))?,
            })
        };
        self.warehouse.variables.iter().map(parameter).collect()
    }

    fn variable(&self, variable: &Variable) -> Value {
        context! { name => variable.name, type => self.writer.ty(&variable.ty) }
    }

    fn procedure(&self, name: &Name) -> String {
        self.writer.object(&self.in_own_schema(name))
    }

    fn in_own_schema(&self, name: &Name) -> ObjectName {
        ObjectName { schema: self.warehouse.procedure_schema.clone(), name: self.writer.naming.shorten(name) }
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
