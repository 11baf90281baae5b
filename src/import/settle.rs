//! Giving way until no draft has an error.

use std::collections::HashSet;

use super::draft::{Body, Draft};
use super::found::Found;
use super::tables::{self, Destination};
use super::trial::Project;
use super::{NewFile, Report, views};
use crate::diagnostic::Code;
use crate::model::{ObjectName, Warehouse};

/// The files, and how many warnings they have. An error hides those of its readers, so it may take several rounds.
pub fn settle(
    mut drafts: Vec<Draft>,
    found: &Found,
    (project, before): (&Project, &Warehouse),
    to: Destination,
    report: &mut Report,
) -> (Vec<NewFile>, usize) {
    loop {
        let trial = project.try_out(&drafts);
        let errors = trial.errors();
        if errors.is_empty() {
            let warnings = trial.analysis.diagnostics.iter().filter(|one| trial.draft_at(one.span).is_some()).count();
            return (trial.files, warnings);
        }
        let drafted: HashSet<_> = drafts.iter().map(|draft| draft.name.clone()).collect();
        let is_defined = |name: &ObjectName| drafted.contains(name) || before.objects.contains_key(name);
        for (&index, error) in errors.iter().rev() {
            let Draft { name, body, columns, key, .. } = &mut drafts[index];
            let mut reason = error.message.clone();
            match body {
                Body::View { sql, depends_on } => {
                    let exists = |name: &ObjectName| is_defined(name) || found.relations.contains_key(name);
                    let inputs = views::inputs(name, sql, project.dialect, exists);
                    let is_unread = matches!(error.code, Code::SqlSyntax | Code::LimitExceeded);
                    if let Some(lost) = inputs.iter().find(|input| !is_defined(input)) {
                        reason = format!("it reads `{lost}`, which is not imported");
                    } else if is_unread && depends_on.is_none() && before.targets == [project.dialect] {
                        report.note(&name, format!("it has `analyze: false`, because dwhc cannot read it: {reason}"));
                        let as_table = |view| tables::draft(name, view, found, to, &mut Report::default());
                        *columns = found.relations.get(name).map(as_table).map_or(Vec::new(), |table| table.columns);
                        *depends_on = Some(inputs);
                        continue;
                    } else if columns.iter().any(|column| column.ty.is_none())
                        || depends_on.is_some() && !columns.is_empty()
                    {
                        // They may be of an earlier version of the view.
                        columns.clear();
                        continue;
                    }
                }
                Body::Table { .. } if error.code == Code::UnknownColumn && !key.is_empty() => {
                    report.note(&name, format!("its key is left out: {reason}"));
                    key.clear();
                    continue;
                }
                Body::Table { .. } | Body::History { .. } => {}
            }
            report.skip(drafts.remove(index).name, reason);
        }
    }
}
