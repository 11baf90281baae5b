//! The project's settings, with their defaults filled in.

use super::names;
use super::report::Report;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{HistoryColumns, Name, Naming};
use crate::spec::{self, Engine, IdentifierCase, Project, Word};

pub struct Settings {
    pub name: String,
    pub dialect: Engine,
    pub targets: Vec<Naming>,
    pub identifier_case: IdentifierCase,
    pub procedure_schema: Name,
    history_columns: HistoryColumns,
}

impl Settings {
    pub fn new(project: &Project, targets: &[Engine], report: &mut Report) -> Self {
        let mut engines: Vec<_> = match (targets, &*project.targets) {
            ([], []) => vec![project.dialect],
            ([], written) => written.iter().map(|target| target.value).collect(),
            (asked, _) => asked.to_vec(),
        };
        engines.sort();
        engines.dedup();
        let mut settings = Settings {
            name: project.name.to_string(),
            dialect: project.dialect,
            targets: engines.into_iter().map(|engine| Naming { engine, case: project.identifier_case }).collect(),
            identifier_case: project.identifier_case,
            procedure_schema: Name::new("CFG"),
            history_columns: HistoryColumns {
                is_current: None,
                version: None,
                surrogate_key: Name::new("SATZ_ID"),
                valid_from: Name::new("DAT_VON_HIST"),
                valid_to: Name::new("DAT_BIS_HIST"),
            },
        };
        report.diagnostics.extend(names::unprintable(&project.name, project.name.span, &settings));
        if let Some(schema) = &project.procedure_schema {
            settings.procedure_schema = names::declared(schema, schema.span, &settings, report);
        }
        if let Some(columns) = settings.history_columns(&project.history_columns, report) {
            settings.history_columns = columns;
        }
        settings
    }

    pub fn has_target(&self, engine: Engine) -> bool {
        self.targets.iter().any(|target| target.engine == engine)
    }

    /// The names that are written, and the project's for the others.
    pub fn history_columns(&self, written: &spec::HistoryColumns, report: &mut Report) -> Option<HistoryColumns> {
        let words = [&written.surrogate_key, &written.valid_from, &written.valid_to];
        let mut name = |word: &Option<Word>, default: &Name| match word {
            Some(word) => names::declared(word, word.span, self, report),
            None => default.clone(),
        };
        let names = [
            name(words[0], &self.history_columns.surrogate_key),
            name(words[1], &self.history_columns.valid_from),
            name(words[2], &self.history_columns.valid_to),
        ];
        for (first, second) in [(0, 1), (0, 2), (1, 2)] {
            if let (true, Some(word)) =
                (names[first] == names[second], words[second].as_ref().or(words[first].as_ref()))
            {
                let message = format!("two history columns are named `{}`", names[second]);
                return report.fail(Diagnostic::new(
                    Code::DuplicateObject,
                    word.span,
                    message,
                    "give each its own name",
                ));
            }
        }
        let [surrogate_key, valid_from, valid_to] = names;
        Some(HistoryColumns { surrogate_key, valid_from, valid_to, is_current: None, version: None })
    }
}
