//! What speaks against an edit.

use super::Concern;
use crate::analyze::Analysis;
use crate::diagnostic::Fix;
use crate::ide::trial;

/// The diagnostics that the project would gain.
pub fn concerns(analysis: &Analysis, edit: &Fix) -> Vec<Concern> {
    let after = trial::analyze(analysis, std::slice::from_ref(edit));
    let gained = trial::gained(analysis, &after).into_iter();
    gained.map(|new| Concern { message: format!("{}; {}", new.message, new.help), is_error: new.is_error() }).collect()
}
