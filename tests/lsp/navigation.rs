use serde_json::Value;

use super::client::{each, offset};
use super::*;

#[test]
fn hover_explains_keys_values_objects_and_columns() {
    let mut editor = editor();
    for (marked, expected) in [
        (at("sc‸d"), "- `1`: Overwrite the value"),
        (at("mer‸ge"), "Match rows by primary key"),
        (at("STG.Ord‸ers o"), "| `City` | `nvarchar(30)` | SCD 1 |"),
        (at("STG.Ord‸ers:"), "- Record key: `Nr`"),
        (at("Ci‸ty: {scd"), "Column of `STG.Orders`, SCD 1"),
        (at("o.Ci‸ty"), r"Where \<b\>to"),
        (at("AS Gro‸ss"), "Computed from `STG.Orders.Net`"),
        (at("Mar‸ts"), "Loads `DWH.Sales_T`"),
        (with("o.City,", "o.Ci‸ty, , ("), "`nvarchar(30)`"),
    ] {
        let found = editor.at("hover", &marked);
        assert!(found["contents"]["value"].as_str().is_some_and(|text| text.contains(expected)), "{expected}: {found}");
    }
}

/// Each as its file's name and its line.
fn places(found: &Value) -> Vec<String> {
    let place = |one: &Value| {
        format!("{}:{}", one["uri"].as_str().unwrap().rsplit('/').next().unwrap(), one["range"]["start"]["line"])
    };
    found.as_array().map_or_else(|| vec![place(found)], |all| all.iter().map(place).collect())
}

#[test]
fn definitions_and_references_cross_files_and_languages() {
    let mut editor = editor();
    assert_eq!(places(&editor.at("definition", &at("o.N‸et"))), ["warehouse.yaml:6"]);
    assert_eq!(places(&editor.at("definition", &at("source: DWH.S‸ales"))), ["warehouse.yaml:14"]);
    let expected = ["warehouse.yaml:5", "report.yaml:1", "warehouse.yaml:12", "warehouse.yaml:17", "cities.sql:0"];
    assert_eq!(places(&editor.at("references", &at("o.Ci‸ty"))), expected);
    let params = editor.write(CITIES, "SELECT Gro‸ss FROM Sales");
    assert_eq!(places(&editor.ask("textDocument/definition", params)), ["warehouse.yaml:17"]);
}

#[test]
fn symbols_list_a_file_and_search_the_workspace() {
    let mut editor = editor();
    let found = editor.at("documentSymbol", SHOP);
    assert_eq!(each(&found, "/name"), ["tables", "historizations", "transformations", "persistings"]);
    assert_eq!(each(&found[0]["children"][0]["children"], "/name"), ["Nr", "City", "Net"]);
    assert_eq!(each(&editor.ask("workspace/symbol", json!({"query": "dsal"})), "/name"), ["DWH.Sales", "DWH.Sales_T"]);
}

#[test]
fn hints_show_types_and_policies() {
    let mut editor = editor();
    let mut params = editor.write(MAIN, SHOP);
    params["range"]["end"]["line"] = 99.into();
    let found = editor.ask("textDocument/inlayHint", params);
    assert_eq!(each(&found, "/label"), ["SCD 1: City; SCD 2: Net", ": int", ": nvarchar(30)", ": decimal(11,2)"]);
    assert!(SHOP[..offset(SHOP, &found[3]["position"])].ends_with("AS Gross"));
}

#[test]
fn only_sql_is_coloured() {
    let mut editor = editor();
    let text = "transformations:\n  A.B:\n    sql: \"SELECT N'😀', ABS(Nr) /* a\n      b */ FROM STG.Sales\"\n";
    let marked = format!("{text}tables:\n  STG.Sales: {{columns: {{Nr: int}}}}\n");
    let data: Vec<u64> = serde_json::from_value(editor.at("semanticTokens/full", &marked)["data"].take()).unwrap();
    let legend = &editor.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"];
    let (mut line, mut column, mut found) = (0, 0, Vec::new());
    for token in data.chunks(5) {
        (line, column) = (line + token[0], token[1] + if token[0] == 0 { column } else { 0 });
        let [start, end] = [0, token[2]].map(|more| offset(text, &json!({"line": line, "character": column + more})));
        found.push(format!("{} {}", text[start..end].trim(), legend[token[3] as usize].as_str().unwrap()));
    }
    found.retain(|token| !token.ends_with("operator"));
    let expected = "SELECT keyword|N'😀' string|ABS function|Nr property|/* a comment|b */ comment|FROM keyword|\
                    STG class|Sales class";
    assert_eq!(found.join("|"), expected);
}

#[test]
fn actions_fix_mistakes_and_add_operations() {
    let mut editor = editor();
    let found = editor.at("codeAction", &with("o.City", "o.Ci‸tty"));
    assert_eq!(each(&found, "/title"), ["Change to `City`"]);
    assert_eq!(editor.edited(MAIN, &found[0]["edit"]), SHOP);

    let found = editor.at("codeAction", &at("  DWH.Sa‸les:"));
    assert_eq!(each(&found, "/title"), ["Historize this as STG.Sales", "Persist this as DWH.Sales_T2"]);
    let historized = editor.edited(MAIN, &found[0]["edit"]);
    assert!(historized.contains("  STG.Sales:\n    source: DWH.Sales\n"), "{historized}");
    assert_eq!(editor.at("codeAction", &at("  DWH.Sales‸_T:")), json!([]));
}
