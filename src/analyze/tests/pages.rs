//! The examples on the codes' pages do what they say.

use super::*;

/// A project's files by path, with the settings first.
pub type Example = Vec<(&'static str, &'static str)>;

/// The wrong example and the right one.
pub fn examples(code: Code) -> [Example; 2] {
    let sections = code.page().split_once("\n## Wrong\n").and_then(|(_, rest)| rest.split_once("\n## Right\n"));
    let (wrong, right) = sections.unwrap_or_else(|| panic!("{} needs `## Wrong` and `## Right`", code.name()));
    [wrong, right].map(|section| {
        let mut files = vec![("dwhc.yaml", SETTINGS)];
        for block in section.split("```").skip(1).step_by(2) {
            let (_language, text) = block.split_once('\n').unwrap();
            let first = text.lines().next().unwrap();
            match first.strip_prefix("# ").or(first.strip_prefix("-- ")) {
                Some("dwhc.yaml") => files[0].1 = text,
                path => files.push((path.unwrap_or("definitions/example.yaml"), text)),
            }
        }
        files
    })
}

#[test]
fn a_wrong_example_gives_just_its_code_and_a_right_one_nothing() {
    let mut faults = Vec::new();
    for &code in Code::ALL {
        for (files, expected) in examples(code).iter().zip([&[code][..], &[]]) {
            let analysis = analyze_files(files);
            assert_fixes_work(files, &analysis);
            let found = analysis.diagnostics;
            if !found.iter().map(|one| &one.code).eq(expected) {
                let found: Vec<_> = found.iter().map(|one| (one.code, &one.message)).collect();
                faults.push(format!("{}: expected {expected:?}, found {found:?}", code.name()));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_page_opens_with_one_sentence_on_one_line() {
    for code in Code::ALL {
        let summary = code.summary();
        assert!(summary.ends_with('.') && !summary.contains(". "), "{summary}");
        assert!(code.page()[summary.len()..].starts_with("\n\n"), "{summary}");
    }
}

#[test]
fn no_page_is_left_without_a_code() {
    let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/diagnostic/pages")).unwrap();
    for page in pages.map(|entry| entry.unwrap().path()) {
        assert!(Code::ALL.iter().any(|code| page.file_stem().unwrap() == code.name()), "{}", page.display());
    }
}
