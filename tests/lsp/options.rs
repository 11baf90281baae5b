//! The SQL in a historization's options, with its variables and macros.

use serde_json::Value;

use super::client::each;
use super::*;

const MACROS: &str = "macros: |\n  {% macro above(column, bound=0) %}{{ column }} > {{ bound }}{% endmacro %}\n  \
                      {% macro paid() %}Net > 0{% endmacro %}\n";

fn editor() -> Editor {
    let mut editor = super::editor();
    editor
        .write("dwhc.yaml", "name: test\ndialect: sqlserver\nvariables:\n  Town: {type: nvarchar(30), default: Ulm}\n");
    editor.write("definitions/macros.yaml", MACROS);
    editor
}

fn option(line: &str) -> String {
    with("    package: Staging\n", &format!("    package: Staging\n    missing_records: close\n    {line}\n"))
}

#[test]
fn completion_knows_each_option_s_rows() {
    let mut editor = editor();
    for (line, offered, withheld) in [
        ("filter: Nr > 0 AND ‸", "City", "SATZ_ID"),
        ("close_filter: ‸", "DAT_VON_HIST", "stored"),
        ("keep_latest_by: ‸", "Net", "SATZ_ID"),
        ("calculated_columns: {D: {type: int, sql: stored.‸}}", "SATZ_ID", "incoming"),
        ("calculated_columns: {D: {type: int, sql: incoming.‸}}", "Net", "SATZ_ID"),
        ("calculated_columns: {D: {type: int, sql: 1 + ‸}}", "stored", "SATZ_ID"),
        ("calculated_columns: {D: {type: ‸}}", "int", "Net"),
        ("filter: EXISTS (SELECT 1 FROM DWH.Cities c WHERE c.Town = src.‸)", "City", "Town"),
        ("filter: City = @‸", "@Town", "City"),
        ("filter: NOT {{ ‸", "above", "City"),
        ("pre_script: DELETE FROM IMP.[Order] WHERE ‸", "Net", "src"),
    ] {
        editor.at("hover", SHOP);
        let found = editor.at("completion", &option(line));
        let labels = each(&found, "/label");
        assert!(labels.contains(&offered) && !labels.contains(&withheld), "{line}: {labels:?}");
    }
}

#[test]
fn columns_variables_and_macros_are_explained_and_found() {
    let mut editor = editor();
    for (line, about, file) in [
        ("deleted_when: N‸et < 0", "Column of `IMP.Order`", "warehouse.yaml"),
        ("close_filter: Ci‸ty = ''", "Column of `STG.Orders`, SCD 1", "warehouse.yaml"),
        ("filter: City = @to‸wn", "Default: `N'Ulm'`", "dwhc.yaml"),
        ("filter: NOT {{ ab‸ove('Net') }}", "macro `above(column, bound=0)`", "macros.yaml"),
    ] {
        let found = editor.at("hover", &option(line));
        assert!(found["contents"]["value"].as_str().is_some_and(|text| text.contains(about)), "{line}: {found}");
        let found = editor.at("definition", &option(line));
        assert!(found["uri"].as_str().is_some_and(|uri| uri.ends_with(file)), "{line}: {found}");
    }
}

fn rename(editor: &mut Editor, text: &str) -> Value {
    let mut params = editor.write(MAIN, &text.replacen("Net:", "N‸et:", 1));
    params["newName"] = "Amount".into();
    editor.request("textDocument/rename", params)
}

#[test]
fn a_rename_reaches_options_and_arguments_but_not_a_macro_s_text() {
    let mut editor = editor();
    let lines = "filter: NOT {{ above('Net', 9) }}\n    keep_latest_by: Net\n    close_filter: Net > 0\n    \
                 calculated_columns: {D: {type: money, sql: incoming.Net - stored.Net}}";
    let response = rename(&mut editor, &option(lines));
    assert!(response["error"].is_null(), "{response}");
    let edited = editor.edited(MAIN, &response["result"]);
    assert!(!edited.contains("Net,") && edited.contains(&lines.replace("Net", "Amount")), "{edited}");
    let response = rename(&mut editor, &option("filter: NOT {{ paid() }}"));
    assert!(response["error"]["message"].as_str().is_some_and(|text| text.contains("macro")), "{response}");
}

#[test]
fn an_edit_of_a_macro_or_a_variable_reaches_its_users() {
    let mut editor = editor();
    let params = editor.write(MAIN, &option("filter: City = @Town AND {{ paid() }}"));
    editor.ask("textDocument/hover", params);
    editor.write("definitions/macros.yaml", &MACROS.replace("Net", "Gross"));
    editor.wait_for(MAIN, &["unknown-column"]);
    editor.write("definitions/macros.yaml", MACROS);
    editor.wait_for(MAIN, &[]);
    editor.write("dwhc.yaml", "name: test\ndialect: sqlserver\n");
    editor.wait_for(MAIN, &["unknown-variable"]);
}
