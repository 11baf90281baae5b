//! `dwhc list` and `dwhc show`.

use std::fmt::Write;

use serde::Serialize;

use super::check::{Checked, checked};
use super::{Failure, Location, Outcome, print, unknown};
use crate::analyze::parse_object_name;
use crate::diagnostic::render::one_line;
use crate::emit;
use crate::model::{Column, Kind, Object, PersistingType, Role, Symbol};
use crate::source::Span;
use crate::spec::Engine;

#[derive(clap::Args)]
pub struct Options {
    /// The object, as Schema.Object
    object: String,
    #[command(flatten)]
    location: Location,
    /// The engine to generate for [default: the project's dialect if it is a target, or else the first target]
    #[arg(long, value_enum)]
    target: Option<Engine>,
    /// Print only the statements of the load, to start a manual one from
    #[arg(long)]
    body: bool,
}

pub fn list(location: &Location) -> Outcome {
    let Checked { warehouse, .. } = checked(location, &[])?;
    let mut text = String::new();
    for package in &warehouse.packages {
        _ = writeln!(text, "{} ({})", package.name, word(package.kind));
        let objects = package.operations.iter().filter_map(|name| warehouse.objects.get(name));
        let rows =
            objects.map(|object| [object.name.to_string(), format!("from {}", joined(&object.inputs)), load(object)]);
        text += &table("  ", rows.collect());
    }
    let others = warehouse.objects.values().filter(|object| object.operation().is_none());
    let others: Vec<_> = others.map(|object| [object.name.to_string(), object.kind.noun().into()]).collect();
    if !others.is_empty() {
        _ = write!(text, "Tables and transformations\n{}", table("  ", others));
    }
    print(&text)
}

pub fn show(options: &Options) -> Outcome {
    let project = checked(&options.location, options.target.as_slice())?;
    let warehouse = &project.warehouse;
    let object = parse_object_name(&options.object).and_then(|name| warehouse.objects.get(&name));
    let object = object.ok_or_else(|| unknown("object", &options.object, warehouse.objects.keys()))?;
    let first = warehouse.targets.first().filter(|_| !warehouse.targets.contains(&warehouse.dialect));
    let engine = first.copied().unwrap_or(warehouse.dialect);
    match (options.body, object.operation()) {
        (true, None) => {
            Err(Failure::Stopped(format!("`{}` is a {}, which has no load", object.name, object.kind.noun())))
        }
        (true, Some(_)) => print(&format!("{}\n", emit::body(warehouse, object, engine)?.trim_end())),
        (false, _) => {
            let columns = object.columns.iter().map(|column| {
                let ty = column.ty.display(warehouse.dialect) + if column.nullable { "" } else { " not null" };
                [column.name.to_string(), ty, part(object, column), column.description.clone().unwrap_or_default()]
            });
            // As comments, so that the whole output is a script.
            let (settings, columns) = (table("-- ", settings(&project, object)), table("--   ", columns.collect()));
            print(&format!(
                "{settings}-- columns\n{columns}\n{}\n",
                emit::object(warehouse, object, engine)?.trim_end()
            ))
        }
    }
}

fn settings(project: &Checked, object: &Object) -> Vec<[String; 2]> {
    let place = |span: Span| {
        let file = &project.sources[span.file];
        format!("{}:{}", file.path, file.position(span.start).line)
    };
    let itself = Symbol::Object(object.name.clone());
    let mut uses: Vec<_> =
        project.references.iter().filter(|one| one.symbol == itself).map(|one| place(one.span)).collect();
    uses.dedup();
    let mut rows = vec![
        (object.kind.noun(), object.name.to_string()),
        ("description", object.description.clone().unwrap_or_default()),
        ("defined at", place(object.span)),
        ("used at", joined(&uses)),
        ("reads", joined(&object.inputs)),
        ("package", object.operation().map(|operation| operation.package.to_string()).unwrap_or_default()),
        ("load", load(object)),
    ];
    if let Kind::Historization(history) = &object.kind {
        rows.extend([
            ("missing_records", word(history.missing_records)),
            ("empty_source", word(history.operation.empty_source)),
        ]);
    }
    rows.into_iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| [key.into(), value]).collect()
}

/// How an operation's target is filled.
fn load(object: &Object) -> String {
    match &object.kind {
        Kind::Table(_) | Kind::Transformation(_) => String::new(),
        Kind::Historization(history) if history.manual.is_some() => "manual".into(),
        Kind::Historization(history) if history.insert_only => "insert only".into(),
        Kind::Historization(history) => format!("history by {}", joined(&history.key)),
        Kind::Persisting(persisting) => match &persisting.how {
            PersistingType::Full(replacement) => format!("full, by {}", word(replacement)),
            PersistingType::Merge => "merge".into(),
            PersistingType::Historical(_) => "historical".into(),
            PersistingType::Incremental { column } => format!("incremental, by {column}"),
            PersistingType::Manual(_) => "manual".into(),
        },
    }
}

/// The part that a column plays in its object.
fn part(object: &Object, column: &Column) -> String {
    let role = if let Kind::Historization(history) = &object.kind { history.role(&column.name) } else { None };
    match role {
        Some(Role::SurrogateKey) => "surrogate key".into(),
        Some(Role::ValidFrom) => "valid from".into(),
        Some(Role::ValidTo) => "valid to".into(),
        Some(Role::IsCurrent) => "is current".into(),
        Some(Role::Version) => "version".into(),
        Some(Role::Calculated) => "calculated".into(),
        Some(Role::Key) => "key".into(),
        Some(Role::Tracked(scd)) => format!("scd {}", word(scd)),
        None if !column.hash_of.is_empty() => format!("hash of {}", joined(&column.hash_of)),
        None if object.primary_key.contains(&column.name) => "primary key".into(),
        None => String::new(),
    }
}

/// A choice, as a definition writes it.
fn word(choice: impl Serialize) -> String {
    serde_json::json!(choice).as_str().unwrap_or_default().to_owned()
}

fn joined(items: &[impl ToString]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

fn table<const N: usize>(margin: &str, rows: Vec<[String; N]>) -> String {
    let rows: Vec<_> = rows.iter().map(|row| row.each_ref().map(|cell| one_line(cell))).collect();
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let lines = rows.iter().map(|row| {
        let cells: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        format!("{margin}{}\n", cells.trim_end())
    });
    lines.collect()
}
