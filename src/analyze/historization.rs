//! History tables: their key, their columns and each column's policy.

use std::collections::HashMap;

use super::columns::{self, Columns};
use super::declare::Declaration;
use super::report::Report;
use super::scope::{Built, Scope};
use super::sql::Parsed;
use super::stored::{self, INDEX_KEY_BYTES};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Column, Historization, HistoryColumns, Kind, Name, Object, Operation, Origin, Type};
use crate::source::Span;
use crate::spec::{self, EmptySource, MissingRecords, Scd, WhenAdded};
use crate::yaml::Spanned;

pub fn build(
    declaration: &Declaration,
    spec: &spec::Historization,
    parsed: &Parsed,
    scope: Scope,
    report: &mut Report,
) -> Option<Built> {
    let (name, settings) = (&declaration.name, scope.settings);
    if let Some(filter) = &spec.filter {
        let help = "historize a transformation that has the condition in its WHERE clause";
        report.push(Diagnostic::new(
            Code::NotSupported,
            filter.key,
            "this version of dwhc does not support `filter`",
            help,
        ));
    }
    let history = settings.history_columns(&spec.history_columns, report);
    let source = scope.built[parsed.source?].as_ref()?;
    let mut copies = stored::copies(source, spec.source.span, settings, report)?;
    let key = key(spec, &source.object, report);
    let policies = policies(spec, source, key.as_deref().unwrap_or_default(), &mut copies, report);
    let history = history.filter(|history| has_room(history, &source.object, spec.source.span, report));
    let (key, history) = (key?, history?);
    stored::check_key(&key, source, INDEX_KEY_BYTES, spec.source.span, settings, report);

    copies.iter_mut().for_each(|column| column.nullable = !key.contains(&column.name));
    let own = own_columns(&history, declaration.span);
    let type_spans = own.iter().map(|column| column.span).chain(source.type_spans.iter().copied()).collect();
    let all: Vec<_> = own.into_iter().chain(copies).collect();
    let empty_source = spec.empty_source.unwrap_or(match spec.missing_records {
        MissingRecords::Close | MissingRecords::AddEmptyRecord => EmptySource::StopWithError,
        MissingRecords::DoNotClose => EmptySource::Continue,
    });
    let operation = Operation {
        source: source.object.name.clone(),
        package: Name::new(&spec.package),
        adopt: spec.adopt,
        empty_source,
        extras: Default::default(),
        indexes: stored::indexes(&spec.indexes, Columns { object: name, all: &all }, source, settings, report),
    };
    let object = Object {
        name: name.clone(),
        span: declaration.span,
        renamed: Default::default(),
        description: spec.description.text(),
        columns: all,
        primary_key: vec![history.surrogate_key.clone()],
        hash_key: None,
        inputs: parsed.input_names(scope)?,
        kind: Kind::Historization(Historization {
            operation,
            history_columns: history,
            key,
            filled_when_added: filled_when_added(spec, &policies),
            policies,
            missing_records: spec.missing_records,
            filter: None,
            deleted_when: None,
            close_filter: None,
            effective_from: None,
            keep_latest_by: None,
            first_valid_from: None,
            source_has_versions: false,
            insert_only: false,
            max_closed_percent: None,
            empty_values: Vec::new(),
            calculated: Vec::new(),
            manual: None,
        }),
    };
    Some(Built { object, type_spans, unsettled_by: None })
}

fn key(spec: &spec::Historization, source: &Object, report: &mut Report) -> Option<Vec<Name>> {
    let name = &source.name;
    let fault = match (spec.use_hash_key.as_ref().filter(|flag| flag.value), &source.hash_key) {
        (Some(_), Some(hash_key)) => return Some(vec![hash_key.clone()]),
        (None, _) if !source.primary_key.is_empty() => return Some(source.primary_key.clone()),
        (Some(flag), None) => {
            let help = "name the column that holds the hash in the source's `hash_key`, or remove `use_hash_key`";
            Diagnostic::new(Code::MissingHashKey, flag.span, format!("`{name}` has no hash key"), help)
        }
        (None, hash_key) => {
            let help = match hash_key {
                Some(_) => "give the source a `primary_key`, or write `use_hash_key: true` to use its hash key",
                None => "give the source a `primary_key`: the columns that tell which record a row is",
            };
            Diagnostic::new(Code::MissingPrimaryKey, spec.source.span, format!("`{name}` has no primary key"), help)
        }
    };
    report.fail(fault.label(source.span, "defined here"))
}

fn policies(
    spec: &spec::Historization,
    source: &Built,
    key: &[Name],
    copies: &mut [Column],
    report: &mut Report,
) -> Vec<(Name, Scd)> {
    let columns = Columns { object: &source.object.name, all: &source.object.columns };
    let mut written: HashMap<&Name, &Spanned<spec::HistorizedColumn>> = HashMap::new();
    for (text, entry) in columns::distinct(&spec.columns, report) {
        written.extend(columns.find(text, entry.key, report).map(|column| (&column.name, entry)));
    }
    let mut policies = Vec::new();
    for ((column, type_span), copy) in source.typed_columns().zip(copies) {
        let (name, entry) = (&column.name, written.get(&column.name));
        copy.description = entry.and_then(|entry| entry.description.text()).or(copy.description.take());
        let own = entry.and_then(|entry| Some((entry.key, entry.scd.as_ref()?)));
        if key.contains(name) {
            if let Some((span, _)) = own {
                let message = format!("`{name}` is part of the key, so its policy has no effect");
                let help = "remove the policy; another value of the key is another record";
                report.push(Diagnostic::new(Code::PolicyOnKey, span, message, help));
            }
            continue;
        }
        let scd = own.map(|(_, scd)| scd).or(spec.scd.as_ref());
        let policy = scd.map_or(Scd::default(), |scd| scd.value);
        if column.ty == Type::RowVersion && policy == Scd::Version {
            let span = own.map_or(spec.source.span, |(span, _)| span);
            let message = format!("`{name}` is a rowversion, so every write to a source row starts a new version");
            let help = format!("give it `{name}: {{scd: 1}}` under `columns`");
            report
                .push(Diagnostic::new(Code::RowversionTracked, span, message, help).label(type_span, "declared here"));
        }
        policies.push((name.clone(), policy));
    }
    policies
}

fn filled_when_added(spec: &spec::Historization, policies: &[(Name, Scd)]) -> Vec<Name> {
    let filled = spec.columns.0.iter().filter(|(_, column)| column.when_added == WhenAdded::FillCurrent);
    let filled: Vec<_> = filled.map(|(name, _)| Name::new(name)).collect();
    policies.iter().map(|(name, _)| name).filter(|name| filled.contains(name)).cloned().collect()
}

/// Whether the source leaves the history columns' names free.
fn has_room(history: &HistoryColumns, source: &Object, at: Span, report: &mut Report) -> bool {
    let own = [
        ("surrogate_key", &history.surrogate_key),
        ("valid_from", &history.valid_from),
        ("valid_to", &history.valid_to),
    ];
    let taken: Vec<_> = own.into_iter().filter_map(|(key, name)| Some((key, source.column(name)?))).collect();
    let Some((_, first)) = taken.first() else { return true };
    let message =
        format!("`{}` has a column `{}`, which is also the name of a history column", source.name, first.name);
    let keys: Vec<_> = taken.iter().map(|(key, _)| format!("{key}: <name>")).collect();
    let help = format!("give this historization `history_columns: {{{}}}`", keys.join(", "));
    report.push(Diagnostic::new(Code::HistoryColumnClash, at, message, help).label(first.span, "it comes from here"));
    false
}

fn own_columns(history: &HistoryColumns, span: Span) -> [Column; 3] {
    let own = [
        (&history.surrogate_key, Type::BIGINT),
        (&history.valid_from, Type::INSTANT),
        (&history.valid_to, Type::INSTANT),
    ];
    own.map(|(name, ty)| Column {
        name: name.clone(),
        span,
        ty,
        nullable: false,
        description: None,
        hash_of: Vec::new(),
        origin: Origin::Own,
    })
}
