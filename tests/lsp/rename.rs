use serde_json::Value;

use super::*;

fn rename(editor: &mut Editor, marked: &str, name: &str) -> Value {
    let mut params = editor.write(MAIN, marked);
    params["newName"] = name.into();
    editor.request("textDocument/rename", params)
}

#[track_caller]
fn renamed(marked: &str, name: &str) -> [String; 3] {
    let mut editor = editor();
    let response = rename(&mut editor, marked, name);
    assert!(response["error"].is_null(), "{response}");
    [MAIN, CITIES, REPORT].map(|file| editor.edited(file, &response["result"]))
}

#[test]
fn a_column_is_renamed_wherever_its_name_flows() {
    let [main, cities, report] = renamed(&at("o.Ci‸ty"), "Buyer's town");
    assert_eq!(main, SHOP.replace("o.City", "o.[Buyer's town]").replace("City:", "'Buyer''s town':"));
    assert!(cities.starts_with("SELECT DISTINCT Sales.[Buyer's town] AS Town"), "{cities}");
    assert!(report.contains("'SELECT [Buyer''s town], ''x''"), "{report}");
}

#[test]
fn an_alias_is_renamed_inside_its_query() {
    let query = "WITH c AS (SELECT Nr, City, Net AS Gross FROM STG.Orders) SELECT Nr, City, Gro‸ss FROM c";
    let marked = with("SELECT o.Nr, o.City, o.Net * 2 AS Gross -- doubled\n      FROM STG.Orders o", query);
    assert_eq!(renamed(&marked, "Total")[0], marked.replace('‸', "").replace("Gross", "Total"));
}

#[test]
fn an_object_gets_its_schema_where_it_needs_one() {
    let [main, cities, _] = renamed(&at("DWH.Sal‸es:"), "Deals");
    assert_eq!(main, SHOP.replace("DWH.Sales:", "DWH.Deals:").replace("DWH.Sales\n", "DWH.Deals\n"));
    assert_eq!(cities, "SELECT DISTINCT Deals.City AS Town\nFROM Deals\n");
    assert_eq!(renamed(&at("DWH.Sal‸es:"), "DM.Deals")[1], "SELECT DISTINCT Deals.City AS Town\nFROM DM.Deals\n");
}

#[test]
fn a_package_is_renamed_with_its_declaration() {
    let marked = at("Mar‸ts") + "packages:\n  marts: {type: persisting}\n";
    assert_eq!(renamed(&marked, "Night")[0], with("Marts", "Night") + "packages:\n  Night: {type: persisting}\n");
}

#[test]
fn a_rename_that_could_change_the_meaning_is_refused() {
    let view = |body: &str| with("  DWH.Cities:", &format!("  DWH.More:\n    {body}\n  DWH.Cities:"));
    let net = |text: String| text.replacen("Net:", "N‸et:", 1);
    let nested = "sql: SELECT Town FROM DWH.Cities WHERE EXISTS (SELECT 1 FROM STG.Orders WHERE Town = City)";
    let unread = "sql: SELECT Net FROM STG.Orders\n    analyze: false\n    columns: {N: int}";
    let mut editor = editor();
    for (marked, name, reason) in [
        (at("N‸et:"), "city", "occurs twice"),
        (at("DWH.Sal‸es:"), "Cities", "would cause an error"),
        (at("DWH.Sal‸es:"), "a.b.c", "is not `Schema.Object`"),
        (at("Mar‸ts"), "staging", "already"),
        (at("Mar‸ts"), " ", "one line"),
        (at("mer‸ge"), "x", "only an object"),
        (with("o.Nr,", "o.Nr, o.SATZ‸_ID,"), "Id", "history_columns"),
        (net(view("sql: SELECT Net FROM FROM")), "Amount", "`DWH.More` may use `Net`"),
        (net(view(unread)), "Amount", "analyze: false"),
        (net(view(nested)), "Town", "what another name in the SQL stands for"),
    ] {
        let response = rename(&mut editor, &marked, name);
        assert!(
            response["error"]["message"].as_str().is_some_and(|text| text.contains(reason)),
            "{reason}: {response}"
        );
    }
}
