//! Sound projects, damaged at random. For a longer run, set `PROPTEST_CASES`.

use std::fs;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;
use crate::diagnostic::render::Renderer;

type Files = Vec<(String, String)>;

static NORTHWIND: LazyLock<Files> = LazyLock::new(|| {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/northwind");
    let names = fs::read_dir(root.join("definitions")).unwrap().map(|entry| entry.unwrap().file_name());
    let mut paths: Vec<_> = names.map(|name| format!("definitions/{}", name.display())).collect();
    paths.sort();
    paths.insert(0, "dwhc.yaml".into());
    paths.into_iter().map(|path| (path.clone(), fs::read_to_string(root.join(path)).unwrap())).collect()
});

static EXAMPLES: LazyLock<Vec<Files>> = LazyLock::new(|| {
    let examples = Code::ALL.iter().flat_map(|&code| pages::examples(code));
    examples.map(|files| files.into_iter().map(|(path, text)| (path.into(), text.into())).collect()).collect()
});

#[rustfmt::skip]
const PIECES: &[&str] = &[
    " ", "  ", "\t", "\n", "\r\n", "\r", ":", ": ", ",", ".", "-", "- ", "? ", "#", " #", "[", "]", "{", "}", "{{", "(",
    ")", "'", "\"", "\\", "|", ">", "&a ", "*a", "<<: ", "!!", "---\n", "~", "@", "%", "*", "=", ";", "--", "/*", "é",
    "İ", "😀", "\u{A0}", "\u{FEFF}", "\u{2028}", "\0", "0", "99999999999999999999", "null", " AS ", " NOT ", " OVER ",
    " UNION SELECT ", " JOIN ", " CASE ", " CAST(", " GROUP BY ", " ORDER BY 9", "(max)", "\nGO\n",
];

#[derive(Clone, Debug)]
enum Edit {
    Insert(&'static str),
    DeleteCharacters(usize),
    /// Puts another of the file's words in the place of one.
    ReplaceWord(Index),
    DeleteLine,
    CopyLine(Index),
    Indent(usize),
    Truncate,
}

fn edits() -> impl Strategy<Value = Vec<(Index, Edit)>> {
    let edit = prop_oneof![
        6 => select(PIECES).prop_map(Edit::Insert),
        4 => (1..6usize).prop_map(Edit::DeleteCharacters),
        6 => any::<Index>().prop_map(Edit::ReplaceWord),
        2 => Just(Edit::DeleteLine),
        2 => any::<Index>().prop_map(Edit::CopyLine),
        2 => (0..9usize).prop_map(Edit::Indent),
        1 => Just(Edit::Truncate),
    ];
    prop::collection::vec((any::<Index>(), edit), 1..4)
}

fn apply(text: &mut String, place: Index, edit: &Edit) {
    let original = text.clone();
    let offset = |index: Index| original.floor_char_boundary(index.index(original.len() + 1));
    let around = |at: usize, is_edge: fn(char) -> bool| {
        let before = original[..at].rsplit(is_edge).next().unwrap();
        at - before.len()..at + original[at..].split(is_edge).next().unwrap().len()
    };
    let word = |at| around(at, |c| !c.is_alphanumeric() && c != '_');
    let line = |at| around(at, |c| c == '\n');
    let at = offset(place);
    match *edit {
        Edit::Insert(piece) => text.insert_str(at, piece),
        Edit::DeleteCharacters(count) => text.replace_range(at..original.ceil_char_boundary(at + count), ""),
        Edit::ReplaceWord(other) => text.replace_range(word(at), &original[word(offset(other))]),
        Edit::DeleteLine => text.replace_range(line(at), ""),
        Edit::CopyLine(other) => text.insert_str(line(at).start, &format!("{}\n", &original[line(offset(other))])),
        Edit::Indent(width) => text.replace_range(line(at), &(" ".repeat(width) + original[line(at)].trim_start())),
        Edit::Truncate => text.truncate(at),
    }
}

/// Nothing panics, every place exists, every format can be written, and every fix works.
fn survives(mut files: Files, file: Index, edits: &[(Index, Edit)]) {
    // The settings are short, and a mistake in them ends the analysis, so they are picked less often.
    let weighted: Vec<_> = (0..files.len()).flat_map(|at| vec![at; if at == 0 { 1 } else { 9 }]).collect();
    edits.iter().for_each(|(place, edit)| apply(&mut files[*file.get(&weighted)].1, *place, edit));
    let files: Vec<_> = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
    let analysis = analyze_files(&files);
    let Analysis { sources, diagnostics, references, .. } = &analysis;
    for found in diagnostics {
        let others = found.labels.iter().map(|label| label.span).chain(found.fix.as_ref().map(|fix| fix.span));
        for span in others.chain([found.span]) {
            assert!(sources[span.file].text.get(span.range()).is_some(), "{found:?} in {files:?}");
        }
        // This one stands in for a value that the schema accepts and that cannot be deserialized.
        assert!(!found.help.is_empty() && found.message != "this cannot be read", "{found:?} in {files:?}");
    }
    for span in references.iter().map(|reference| reference.span) {
        assert!(sources[span.file].text.get(span.range()).is_some(), "{span:?} in {files:?}");
    }
    let renderer = Renderer { sources, root: "" };
    for lines in [renderer.short(diagnostics), renderer.github(diagnostics)] {
        assert_eq!(lines.lines().count(), diagnostics.len(), "{lines}");
    }
    for whole in [renderer.human(diagnostics, false), renderer.json(diagnostics), renderer.sarif(diagnostics)] {
        assert!(diagnostics.iter().all(|found| whole.contains(found.code.name())), "{whole}");
    }
    assert_fixes_work(&files, &analysis);
}

fn config(divisor: u32) -> ProptestConfig {
    let config = ProptestConfig::default();
    ProptestConfig { cases: config.cases / divisor, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..config }
}

proptest! {
    #![proptest_config(config(1))]

    #[test]
    fn the_pages_examples(example in any::<Index>(), file in any::<Index>(), edits in edits()) {
        survives(example.get(&EXAMPLES).clone(), file, &edits);
    }
}

proptest! {
    #![proptest_config(config(8))]

    #[test]
    fn the_example_warehouse(file in any::<Index>(), edits in edits()) {
        survives(NORTHWIND.clone(), file, &edits);
    }
}
