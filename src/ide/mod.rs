//! What an editor asks about a project, answered in byte offsets and with no protocol types.

pub mod wizard;

use crate::analyze::Analysis;
use crate::source::FileId;
use crate::spec::{Definitions, File};

/// A project as it stands in the editor.
#[derive(Clone, Copy)]
pub struct Snapshot<'a> {
    /// The definition files, ordered by path.
    pub files: &'a [File<Definitions>],
    pub analysis: &'a Analysis,
}

impl<'a> Snapshot<'a> {
    pub fn text(self, file: FileId) -> &'a str {
        &self.analysis.sources[file].text
    }
}
