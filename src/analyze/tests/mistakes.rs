//! One mistake gives one diagnostic, on the token at fault.

use super::*;

const ALL_TARGETS: &str = "targets: [sqlserver, postgres, duckdb]\n";
const HISTORY: &str = "    package: History\n";

type Case<'a> = (&'a str, &'a [(&'a str, &'a str)]);

/// Every case is run, so that one failure hides no other.
#[track_caller]
fn each(settings: &str, cases: &[Case]) {
    let fails =
        |(code, edits): &&Case| std::panic::catch_unwind(|| _ = expect(settings, &shop(edits), &[code])).is_err();
    assert_eq!(cases.iter().filter(fails).collect::<Vec<_>>(), [] as [&Case; 0]);
}

#[test]
#[rustfmt::skip]
fn against_the_schema() {
    each("", &[
        ("unknown-key", &[("    source: IMP", "    ‸sorce: IMP")]),
        ("unknown-key", &[("primary_key: No", "‸primary_kye: No")]),
        ("unknown-key", &[("tables:", "‸tabels:")]),
        ("unknown-key", &[("No: int", "No: {‸type:int}")]),
        ("unknown-key", &[("", "    ‸DWH.More: {source: DWH.Order, package: Marts}\n")]),
        ("missing-key", &[("  STG.Order:", "  ‸STG.Order:"), (HISTORY, "")]),
        ("missing-key", &[("  STG.Order:\n", "  ‸STG.Order:\n    filter: No > 0\n")]),
        ("missing-key", &[("No: int", "‸No: {description: Number}")]),
        ("missing-key", &[("transformations:\n", "transformations:\n  ‸A.B: {analyze: false}\n")]),
        ("invalid-value", &[("", "    type: ‸merg\n    incremental_column: Total\n")]),
        ("invalid-value", &[("", "    ‸type:\n")]),
        ("invalid-value", &[("No: int", "‸No:")]),
        ("invalid-value", &[("primary_key: No", "‸primary_key:")]),
        ("invalid-value", &[("No: int", "No: {type: int, nullable: ‸no}")]),
        ("invalid-value", &[("No: int", "No: {type: int not null, nullable: ‸true}")]),
        ("invalid-value", &[("", "    allow: [‸unknown-column]\n")]),
        ("invalid-value", &[("    sql: |", "    ‸sql_file: a.sql\n    sql: |")]),
        ("duplicate-key", &[("", "‸tables:\n  IMP.More: {columns: {A: int}}\n")]),
        ("yaml-syntax", &[("primary_key: No", "primary_key: ‸[No")]),
        ("yaml-syntax", &[("      Buyer:", "‸\tBuyer:")]),
    ]);
}

#[test]
#[rustfmt::skip]
fn in_names() {
    each(ALL_TARGETS, &[
        ("invalid-name", &[("DWH.Order_T", "‸Order_T")]),
        ("invalid-name", &[("DWH.Order_T", "‸A.B.C")]),
        ("invalid-name", &[("DWH.Order_T", "‸DWH.$(x)")]),
        ("invalid-name", &[("DWH.Order_T", "‸\"DWH.a\\nb\"")]),
        ("invalid-name", &[("No: int", "No: int\n      ‸XMin: int")]),
        ("invalid-name", &[("Marts", "‸../up")]),
        ("invalid-name", &[("Marts", "‸com1.x")]),
        ("invalid-name", &[("Marts", "‸Marts.")]),
        ("name-too-long", &[("No: int", &format!("No: int\n      ‸{}: int", "ä".repeat(32)))]),
        ("duplicate-object", &[("DWH.Order_T", "‸imp.order")]),
        ("duplicate-object", &[("No: int", "No: int\n      ‸NO: int")]),
        ("duplicate-object", &[("primary_key: No", "primary_key: [No, ‸no]")]),
        ("unknown-object", &[("source: IMP.Order", "source: ‸Order")]),
        ("unknown-column", &[("primary_key: SATZ_ID", "primary_key: ‸No")]),
        ("unknown-column", &[("", "    indexes: [{columns: [Buyer, ‸Totl]}]\n")]),
        ("name-collision", &[("Marts", "‸ALL")]),
        ("name-collision", &[("DWH.Order_T", "‸CFG.load_log")]),
        ("name-collision", &[("DWH.Order_T", "‸STG.PK_Order")]),
        ("name-collision", &[("", "  ‸DWH_Order.T: {source: DWH.Order, package: Marts, type: merge}\n")]),
        ("similar-package", &[("Marts", "‸Histroy")]),
    ]);
}

#[test]
#[rustfmt::skip]
fn in_types_and_keys() {
    each(ALL_TARGETS, &[
        ("unknown-type", &[("decimal(12,2)", "‸decimal(2,12)")]),
        ("lossy-type", &[("decimal(12,2)", "‸datetime2")]),
        ("unsupported-type", &[("decimal(12,2)", "‸geography")]),
        ("unsupported-type", &[("decimal(12,2)", "‸geography\n    external: true")]),
        ("unhashable-type", &[("decimal(12,2)", "float\n      Hash: {hash_of: [No, ‸Total]}")]),
        ("unhashable-type", &[("No: int", "No: int\n      Hash: {hash_of: ‸Hash}")]),
        ("unindexable-key", &[("No: int", "No: nvarchar(max)"), ("source: IMP", "source: ‸IMP")]),
        ("key-too-wide", &[("(30)", "(451)"), ("key: SATZ_ID", "key: Buyer"), ("source: DWH", "source: ‸DWH")]),
        ("duplicate-index", &[("", "    indexes: [{columns: Buyer}, {columns: [‸buyer]}]\n")]),
    ]);
}

#[test]
#[rustfmt::skip]
fn in_operations() {
    each("", &[
        ("missing-primary-key", &[("    primary_key: No\n", ""), ("source: IMP", "source: ‸IMP")]),
        ("missing-hash-key", &[(HISTORY, "    package: History\n    use_hash_key: ‸true\n")]),
        ("policy-on-key", &[(HISTORY, "    package: History\n    columns: {‸No: {scd: 1}}\n")]),
        ("rowversion-tracked", &[("decimal(12,2)", "rowversion"), ("source: IMP", "source: ‸IMP")]),
        ("history-column-clash", &[("transformations:", "  STG.Twice: {source: ‸STG.Order, package: History}\ntransformations:")]),
        ("duplicate-object", &[(HISTORY, "    package: History\n    history_columns: {valid_to: ‸satz_id}\n")]),
        ("missing-incremental-column", &[("", "    type: ‸incremental\n")]),
        ("unsupported-incremental-type", &[("", "    type: incremental\n    incremental_column: ‸Buyer\n")]),
        ("missing-history-columns", &[("DAT_VON_HIST, ", ""), ("", "    type: ‸historical\n")]),
        ("closed-rows-can-change", &[("FROM STG.Order", "FROM STG.Order WHERE No IN (SELECT No FROM IMP.Order)"), ("", "    type: ‸historical\n")]),
        ("missing-procedure", &[("", "    type: ‸manual\n")]),
        ("option-not-applicable", &[("", "    ‸history_columns: {valid_to: Until}\n")]),
        ("source-not-a-transformation", &[("source: DWH", "source: ‸STG")]),
        ("package-type-mismatch", &[("Marts", "‸Marts"), ("", "packages: {marts: {type: historization}}\n")]),
        ("duplicate-operation", &[("", "  ‸DWH.Copy: {source: DWH.Order, package: Marts, replacement: truncate}\n")]),
        ("unknown-column-type", &[("Buyer, Total", "‸dbo.f(Buyer) AS Buyer"), ("", "  A.B: {source: DWH.Order, package: Marts, type: merge}\n")]),
        ("dependency-cycle", &[("FROM STG.Order", "FROM ‸DWH.Order")]),
        ("dependency-cycle", &[("source: IMP.Order", "source: ‸DWH.Order_T")]),
        ("dependency-cycle", &[("transformations:", "  STG.Mart: {source: ‸DWH.Order_T, package: History, history_columns: {surrogate_key: A, valid_from: B, valid_to: C}}\ntransformations:")]),
    ]);
}

#[test]
#[rustfmt::skip]
fn in_sql_by_target() {
    const VIEWS: &str = "transformations:\n";
    each(ALL_TARGETS, &[
        ("missing-key", &[(VIEWS, "transformations:\n  A.B: {‸sql: {postgres: SELECT 1 AS a}}\n")]),
        ("variant-mismatch", &[(VIEWS, "transformations:\n  A.B: {sql: {default: SELECT 1 AS a, duckdb: SELECT 1 AS ‸b}}\n")]),
        ("untranslatable-sql", &[(VIEWS, "transformations:\n  A.B: {sql: ‸SELECT 1 AS a, analyze: false}\n")]),
        ("unreadable-file", &[(VIEWS, "transformations:\n  A.B: {sql_file: ‸none.sql}\n")]),
        ("unreadable-file", &[(VIEWS, "transformations:\n  A.B: {sql_file: ‸../../dwhc.yaml}\n")]),
    ]);
}

#[test]
fn in_the_settings() {
    for (code, settings) in [
        ("missing-key", "‸"),
        ("missing-key", "‸name: shop\n"),
        ("invalid-value", "name: shop\ndialect: ‸mssql\n"),
        ("invalid-value", "name: shop\ndialect: duckdb\nformat_version: ‸2\nkey_of_format_2: 1\n"),
        ("invalid-name", "name: shop\ndialect: sqlserver\nprocedure_schema: ‸''\n"),
    ] {
        expect_in(&[("dwhc.yaml", settings), ("definitions/a.yaml", SHOP)], &[code]);
    }
}

#[test]
fn a_mistake_in_a_sql_file_is_shown_there() {
    let view =
        ("definitions/a.yaml", "tables: {A.T: {columns: {X: int}}}\ntransformations: {A.V: {sql_file: ../sql/v.sql}}");
    expect_in(&[("dwhc.yaml", SETTINGS), view, ("sql/v.sql", "-- é\r\nSELECT\r\n  ‸Y FROM A.T")], &["unknown-column"]);
}

#[test]
fn what_a_broken_file_defines_causes_no_errors_elsewhere() {
    let (tables, rest) = SHOP.split_at(SHOP.find("historizations").unwrap());
    let reader = "---\ntransformations: {A.V: {sql: SELECT Anything FROM IMP.Order}}\n";
    let (broken, rest) = (tables.replace("No: int", "No: ‸\"int"), format!("{rest}{reader}"));
    expect_in(
        &[("dwhc.yaml", SETTINGS), ("definitions/a.yaml", &broken), ("definitions/b.yaml", &rest)],
        &["yaml-syntax"],
    );
}

#[test]
fn independent_mistakes_in_one_object_all_come_with_fixes_that_work() {
    let text =
        shop(&[("source: IMP.Order", "source: ‸IMP.Ordr\n    ‸sdc: 1"), ("decimal(12,2)", "‸decimla(12,2) not null")]);
    let analysis = expect("", &text, &["unknown-type", "unknown-object", "unknown-key"]);
    let mut text = text.replace('‸', "");
    for fix in analysis.diagnostics.iter().rev().map(|found| found.fix.as_ref().unwrap()) {
        text.replace_range(fix.span.range(), &fix.replacement);
    }
    expect("", &text, &[]);
}

#[test]
fn warnings_can_be_allowed_for_the_project_or_one_object() {
    let lossy = ("decimal(12,2)", "datetime2");
    expect("targets: postgres\nallow: [lossy-type]\n", &shop(&[lossy]), &[]);
    expect("targets: postgres\n", &shop(&[lossy, ("    columns:", "    allow: lossy-type\n    columns:")]), &[]);
    let again = "  A.B: {source: DWH.Order, package: Marts, allow: [duplicate-operation]}\n";
    expect("", &shop(&[("", again), ("", "  ‸A.C: {source: DWH.Order, package: Marts}\n")]), &["duplicate-operation"]);
}
