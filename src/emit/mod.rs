//! From a warehouse to the text of its scripts.
//!
//! [`plan`](crate::plan) decides what happens. A [`Dialect`](dialect::Dialect) spells it, and its templates lay it out.

mod dialect;
mod duckdb;
mod expression;
mod layout;
mod manifest;
mod planned;
mod postgres;
mod script;
mod sqlserver;
mod state;
mod statement;
mod trino;
mod writer;

use rayon::prelude::*;

use crate::model::{Name, Object, Package, Warehouse};
use crate::plan::Deployment;
use crate::spec::Engine;
pub use manifest::read as read_manifest;
pub use planned::Deployed;
use script::Scripts;
pub use state::{ColumnState, ObjectState, State, TableState};

/// One file of a build.
pub struct File {
    /// Relative to the target's folder, with forward slashes.
    pub path: String,
    pub text: String,
}

/// A template failed, which is a fault of dwhc and never of the definitions.
pub type Error = minijinja::Error;

/// Every file of one target's folder, or with `only` just those packages' two scripts each.
pub fn build(warehouse: &Warehouse, engine: Engine, only: &[Name]) -> Result<Vec<File>, Error> {
    let scripts = Scripts::new(warehouse, engine)?;
    let sections = scripts.sections()?;
    let of_package = |package: &Package| {
        let deploy = scripts.deploy(&sections, &Deployment::package(warehouse, package), Some(package))?;
        let run = scripts.run(&sections, Some(package))?;
        Ok([File { path: deploy_path(package), text: deploy }, File { path: run_path(package), text: run }])
    };
    let packages = warehouse.packages.par_iter().filter(|package| only.is_empty() || only.contains(&package.name));
    let mut files: Vec<_> =
        packages.map(of_package).collect::<Result<Vec<_>, Error>>()?.into_iter().flatten().collect();
    if only.is_empty() {
        let deploy = scripts.deploy(&sections, &Deployment::everything(warehouse), None)?;
        files.push(File { path: "deploy.sql".into(), text: deploy });
        files.push(File { path: "run.sql".into(), text: scripts.run(&sections, None)? });
        let manifest = manifest::write(warehouse, engine, &files, State::of(warehouse, engine, &sections));
        files.push(File { path: "manifest.json".into(), text: manifest });
    }
    Ok(files)
}

/// What `OBJECTS` holds once `deploy.sql` has run, apart from indexes and what earlier definitions left behind.
pub fn deployed(warehouse: &Warehouse, engine: Engine) -> Result<Vec<Deployed>, Error> {
    let scripts = Scripts::new(warehouse, engine)?;
    Ok(scripts.sections()?.into_iter().chain(scripts.callers(None)?).flat_map(|section| section.deployed).collect())
}

/// What a manifest of this build would say that it deploys.
pub fn state(warehouse: &Warehouse, engine: Engine) -> Result<State, Error> {
    Ok(State::of(warehouse, engine, &Scripts::new(warehouse, engine)?.sections()?))
}

/// The statements that deploy one object, and load it if it is an operation's target.
pub fn object(warehouse: &Warehouse, object: &Object, engine: Engine) -> Result<String, Error> {
    Ok(objects(warehouse, &[object], engine)?.concat())
}

/// [`object`] for each of several.
pub fn objects(warehouse: &Warehouse, objects: &[&Object], engine: Engine) -> Result<Vec<String>, Error> {
    let scripts = Scripts::new(warehouse, engine)?;
    let text = |section: script::Section| {
        let parts = [&*section.definition, &*section.routine].into_iter().filter(|part| !part.is_empty());
        parts.collect::<Vec<_>>().join("\n\n") + "\n"
    };
    objects.par_iter().map(|object| scripts.section(object).map(text)).collect()
}

/// An operation's procedure, or where there are none its statements in a run script.
pub fn load(warehouse: &Warehouse, object: &Object, engine: Engine) -> Result<String, Error> {
    Ok(format!("{}\n", Scripts::new(warehouse, engine)?.section(object)?.routine))
}

/// The statements that load an operation's target, without the transaction, lock and log around them.
pub fn body(warehouse: &Warehouse, object: &Object, engine: Engine) -> Result<String, Error> {
    Ok(Scripts::new(warehouse, engine)?.body(object)? + "\n")
}

/// The text of `deploy.sql` alone.
pub fn deployment(warehouse: &Warehouse, engine: Engine) -> Result<String, Error> {
    let scripts = Scripts::new(warehouse, engine)?;
    scripts.deploy(&scripts.sections()?, &Deployment::everything(warehouse), None)
}

/// What runs one operation: its procedure's quoted name or, where there are no procedures, a run script of it alone.
pub fn routine(warehouse: &Warehouse, object: &Object, engine: Engine) -> Result<String, Error> {
    Scripts::new(warehouse, engine)?.routine(object)
}

/// The statement that drops an operation's procedure, where there are procedures.
pub fn drop_routine(warehouse: &Warehouse, object: &Object, engine: Engine) -> Result<Option<String>, Error> {
    let name = writer::dialect_of(engine).has_procedures().then(|| routine(warehouse, object, engine));
    Ok(name.transpose()?.map(|name| format!("DROP PROCEDURE IF EXISTS {name};")))
}

/// Text as a constant.
pub fn literal(engine: Engine, text: &str) -> String {
    writer::dialect_of(engine).literal(text)
}

fn deploy_path(package: &Package) -> String {
    format!("packages/{}.sql", package.name)
}

fn run_path(package: &Package) -> String {
    format!("run/{}.sql", package.name)
}
