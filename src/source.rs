//! The text of a project's files, and places in it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use line_index::{LineIndex, TextSize, WideEncoding};

/// A file's position in its [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// A range of bytes in a file's decoded text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The limit on a file's size keeps every offset within 32 bits.
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A line and a column as people count them: from 1, and the column in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// One file, decoded to UTF-8 without a byte order mark, with its line ends as they were saved.
#[derive(Debug)]
pub struct SourceFile {
    /// Relative to the project's root, with forward slashes.
    pub path: String,
    pub text: String,
    lines: OnceLock<LineIndex>,
}

impl SourceFile {
    pub fn new(path: String, text: String) -> Self {
        Self { path, text, lines: OnceLock::new() }
    }

    /// Built on first use, since a project without mistakes never needs it.
    pub fn lines(&self) -> &LineIndex {
        self.lines.get_or_init(|| LineIndex::new(&self.text))
    }

    pub fn position(&self, offset: u32) -> Position {
        let offset = self.text.floor_char_boundary(offset as usize);
        let bytes = self.lines().line_col(TextSize::new(offset as u32));
        let column = self.lines().to_wide(WideEncoding::Utf32, bytes).map_or(bytes.col, |wide| wide.col);
        Position { line: bytes.line + 1, column: column + 1 }
    }
}

/// Every file that an analysis read.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<Arc<SourceFile>>,
    by_path: HashMap<String, FileId>,
}

impl Sources {
    pub fn add(&mut self, file: Arc<SourceFile>) -> FileId {
        let id = self.next_id();
        self.by_path.insert(file.path.clone(), id);
        self.files.push(file);
        id
    }

    pub fn next_id(&self) -> FileId {
        FileId(self.files.len() as u32)
    }

    pub fn find(&self, path: &str) -> Option<FileId> {
        self.by_path.get(path).copied()
    }
}

impl std::ops::Index<FileId> for Sources {
    type Output = SourceFile;

    fn index(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }
}

/// Text lifted out of a file, such as the SQL in a YAML scalar, that remembers where each of its bytes stood.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Excerpt {
    /// With `\n` as its only line end.
    pub text: String,
    /// All of it, as written in the file.
    pub span: Span,
    /// Where each run of verbatim bytes starts, in `text` and in the file; ascending.
    pub runs: Vec<(u32, u32)>,
}

impl Excerpt {
    /// The place in the file of a range of `text`.
    pub fn locate(&self, range: Range<usize>) -> Span {
        let start = self.in_file(range.start);
        // From the last byte, because the one after it may belong to the next run.
        let end = if range.is_empty() { start } else { self.in_file(range.end - 1) + 1 };
        Span { file: self.span.file, start, end: end.min(self.span.end).max(start) }
    }

    fn in_file(&self, offset: usize) -> u32 {
        let offset = offset as u32;
        let run = self.runs.partition_point(|&(start, _)| start <= offset).checked_sub(1);
        let (in_text, in_file) = run.map_or((0, self.span.start), |run| self.runs[run]);
        (in_file + (offset - in_text)).min(self.span.end)
    }
}
