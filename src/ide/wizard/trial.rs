//! Trying an edit out. The analysis knows what is valid, so the wizards need not.

use std::io;

use super::Concern;
use super::layout::apply;
use crate::analyze::{Analysis, Input, analyze};
use crate::diagnostic::{Code, Fix};
use crate::source::FileId;
use crate::spec::File;

/// The diagnostics that the project would gain.
pub fn concerns(analysis: &Analysis, edit: &Fix) -> Vec<Concern> {
    let sources = &analysis.sources;
    let bytes = |id: FileId| {
        let text = &sources[id].text;
        if id == edit.span.file { apply(text, edit) } else { text.clone() }.into_bytes()
    };
    let project = File::project(FileId(0), sources[FileId(0)].path.clone(), &bytes(FileId(0)));
    let is_yaml = |id: &FileId| [".yaml", ".yml"].iter().any(|end| sources[*id].path.to_lowercase().ends_with(end));
    let files = (1..sources.next_id().0).map(FileId).take_while(is_yaml);
    let files: Vec<_> = files.map(|id| File::definitions(id, sources[id].path.clone(), &bytes(id))).collect();
    let read = |path: &str| sources.find(path).map(bytes).ok_or(io::ErrorKind::NotFound.into());
    let after = analyze(&Input { project: &project, files: &files, read: &read }, &[]);

    let mut known: Vec<_> = analysis.diagnostics.iter().map(|old| (old.code, &old.message)).collect();
    // A file that could not be read fails here for another reason, which is no news.
    let gained = after.diagnostics.iter().filter(|new| new.code != Code::UnreadableFile).filter(|new| {
        let place = known.iter().position(|old| *old == (new.code, &new.message));
        place.map(|place| known.swap_remove(place)).is_none()
    });
    gained.map(|new| Concern { message: format!("{}; {}", new.message, new.help), is_error: new.is_error() }).collect()
}
