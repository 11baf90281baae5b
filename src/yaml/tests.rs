use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

use super::*;
use crate::diagnostic::Code;
use crate::source::FileId;

fn json_of(text: &str) -> Json {
    let stream = read(FileId(0), text);
    assert_eq!(stream.diagnostics, [], "{text}");
    stream.documents.iter().map(Node::to_json).collect()
}

/// The one mistake of a text, which must start at its `‸`.
#[track_caller]
fn mistake(marked: &str) -> (Diagnostic, Stream) {
    let mut stream = read(FileId(0), &marked.replace('‸', ""));
    let starts: Vec<_> = stream.diagnostics.iter().map(|found| Some(found.span.start as usize)).collect();
    assert_eq!(starts, [marked.find('‸')], "{marked}\n{:#?}", stream.diagnostics);
    (stream.diagnostics.remove(0), stream)
}

#[test]
fn written_keys_win_over_merged_ones_and_earlier_merges_over_later() {
    let text = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b], '<<x': 4}\n---\nd:\n";
    let documents = json_of(text);
    assert_eq!(documents[0]["c"], json!({"x": 3, "y": 1, "z": 2, "<<x": 4}));
    assert_eq!(documents[1], json!({"d": null}));
}

#[test]
fn text_that_yaml_would_misread_is_explained_with_its_fix() {
    for (marked, fixed) in [
        ("a: {type: ‸decimal(9,2), b: 1}", "decimal(9,2)"),
        ("a: {type: ‸decimal(9, 2) not null}", "decimal(9, 2) not null"),
        ("a: {sql: ‸SELECT a, b, c FROM t}", "SELECT a, b, c FROM t"),
        ("a:\n  b: ‸@Region = 'EU' # why\n", "@Region = 'EU'"),
        ("a:\n  b: ‸[dbo].[Order Lines]\n", "[dbo].[Order Lines]"),
        ("a:\n  b: {c: ‸[dbo].[X], d: 1}\n", "[dbo].[X]"),
        ("a:\n  ‸[dbo].[X]:\n    c: 1\n", "[dbo].[X]"),
        ("a:\n  b: ‸{{ macro(x) }}\n", "{{ macro(x) }}"),
        ("a:\n  b: ‸{{ macro() }} > 1\n", "{{ macro() }} > 1"),
    ] {
        let fix = mistake(marked).0.fix.unwrap();
        let mut text = marked.replace('‸', "");
        text.replace_range(fix.span.range(), &fix.replacement);
        assert!(json_of(&text).to_string().contains(fixed), "{text}");
    }
}

#[test]
fn a_syntax_error_costs_only_the_definitions_around_it() {
    for middle in [
        "    key: ‸[Id\n    other: 1\n",
        "    key: ‸{a: 1\n",
        "    key: ‸'open\n    other: 1\n",
        "    key: 1\n‸\tother: 1\n",
        "    key: a‸: b\n",
        "    key:‸\u{A0}1\n    other: 1\n",
        "    key: 1\n  ‸\u{A0} other\n",
        "    key: 1\n   ‸other: 1\n",
        "    sql: |\n      SELECT a\n‸\t  FROM t\n",
    ] {
        let (_, stream) = mistake(&format!("tables:\n  S.A: {{}}\n  S.B:\n{middle}  S.C: {{}}\n  S.D: {{}}\nx: 1\n"));
        let tables = &stream.documents[0].to_json()["tables"];
        assert!(tables.get("S.A").is_some() && tables.get("S.D").is_some(), "{middle}: {tables}");
        assert!(stream.skipped_keys.contains(&"S.B".to_owned()), "{middle}");
    }
}

#[test]
fn independent_syntax_errors_come_in_one_run() {
    let stream = read(FileId(0), "a:\n  b: {x: @x}\n  c: 1\n  d: 1\n  e: x: y\n");
    assert_eq!(stream.diagnostics.len(), 2, "{:#?}", stream.diagnostics);
}

#[test]
fn repeated_keys_and_unknown_anchors_are_mistakes() {
    assert_eq!(mistake("a: 1\n‸'a': 2\n").0.code, Code::DuplicateKey);
    assert!(mistake("‸```yaml\na: 1\n").0.message.contains("Markdown"));
    assert_eq!(mistake("a: ‸*b\n").0.code, Code::YamlSyntax);
    assert_eq!(mistake("a: &a [‸*a]\n").0.code, Code::YamlSyntax);
    assert_eq!(mistake("a: {‸<<: text}\n").0.code, Code::InvalidValue);
}

#[test]
fn limits_hold_for_nesting_and_for_aliases() {
    let doubling = (1..40).map(|n| format!("k{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
    let deepening = (1..200).map(|n| format!("k{n}: &a{n} [*a{}]\n", n - 1));
    for text in [
        "[".repeat(100_000),
        "- ".repeat(100_000),
        format!("k: &a0 x\n{}", doubling.collect::<String>()),
        format!("k: &a0 x\n{}", deepening.collect::<String>()),
        format!("k: &a {}\nl: [{}]", "x".repeat(100_000), "*a,".repeat(1000)),
    ] {
        let codes: Vec<_> = read(FileId(0), &text).diagnostics.iter().map(|found| found.code).collect();
        assert_eq!(codes, [Code::LimitExceeded], "{}", &text[..40]);
    }
    assert_eq!(decode(FileId(0), &vec![b' '; MAX_FILE_BYTES + 1]).1.unwrap().code, Code::LimitExceeded);
}

#[test]
fn unicode_encodings_give_the_same_text_and_others_are_named() {
    let text = "a: Größe😀\r\n";
    let utf_16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for text_with_mark in [text.to_owned(), format!("\u{FEFF}{text}")] {
        let little = utf_16(&text_with_mark, u16::to_le_bytes);
        for bytes in [utf_16(&text_with_mark, u16::to_be_bytes), little, text_with_mark.into_bytes()] {
            assert_eq!(decode(FileId(0), &bytes), (text.to_owned(), None));
        }
    }
    let (guess, fault) = decode(FileId(0), b"a: Gr\xF6\xDFe");
    assert_eq!((guess.as_str(), fault.unwrap().span.range()), ("a: Größe", 5..7));
    assert_eq!(decode(FileId(0), b"a: 1\rb: 2\r\n").0, "a: 1\nb: 2\r\n");
}

#[test]
fn a_word_is_found_in_the_file_in_every_style_of_scalar() {
    for written in [
        "SELECT é,\n    here",
        "'SELECT ''it''''s'' x,\n\n    here'",
        "\"SELECT \\\"a\\\" \\t\\u00e9 \\U0001F600 \\x41\\n\\\n    here\"",
        "| # here not\n    SELECT 😀\n\n      'x' here\n",
        ">-\n    SELECT\n    a\n\n      b\n    here\n\n",
        "|2\n     'SELECT\n   here",
    ] {
        for line_end in ["\n", "\r\n"] {
            let text = format!("sql: {written}").replace('\n', line_end);
            let stream = read(FileId(0), &text);
            let scalar: Spanned<String> = stream.documents[0].get("sql").unwrap().deserialize().unwrap();
            let excerpt = scalar.excerpt(&text);
            assert!(!excerpt.text.contains('\r'));
            for word in ["SELECT", "here"] {
                let (at, expected) = (excerpt.text.find(word).unwrap(), text.rfind(word).unwrap());
                assert_eq!(excerpt.locate(at..at + word.len()).range(), expected..expected + word.len(), "{text}");
            }
        }
    }
}

fn any_value() -> impl Strategy<Value = Json> {
    let text = "[a-c0-9 \n\t:#'\"\\\\,\\[\\]{}&*!|>@é😀-]{0,12}";
    let leaf =
        prop_oneof![any::<bool>().prop_map(Json::from), any::<i32>().prop_map(Json::from), text.prop_map(Json::from)];
    leaf.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            prop::collection::vec((text, inner), 0..4).prop_map(Json::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn it_reads_what_serde_yaml_reads(value in any_value()) {
        let value = json!({"key": value});
        for text in [serde_yaml::to_string(&value).unwrap(), value.to_string()] {
            let expected: Json = serde_yaml::from_str(&text).unwrap();
            prop_assert_eq!(json_of(&text), json!([expected]), "{}", text);
        }
    }

    #[test]
    fn a_written_scalar_reads_as_its_text(text in "[a-c :#'\",\\[\\]{}&*@é().-]{0,8}") {
        let stream = read(FileId(0), &format!("a: [{}]", write_scalar(&text)));
        prop_assert_eq!(stream.documents[0].get("a").unwrap().deserialize::<Vec<String>>().unwrap(), [text]);
    }

    #[test]
    fn any_text_gives_spans_within_it(text in "([ab]: |\n|\n  |\r\n|<<|---|[ \t:#'\"\\\\,\\[\\]{}&*!|>@é?%a-]){0,40}") {
        for found in read(FileId(0), &text).diagnostics {
            prop_assert!(text.get(found.span.range()).is_some(), "{:?}", found);
        }
    }
}
