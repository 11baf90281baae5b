//! Loads without a lock or a transaction.

use std::process::Stdio;

use super::{history, persistings};
use crate::running::Commands;
use crate::support::{Warehouse, assert_rows, day, on_trino};

on_trino!(
    two_runs_at_once_leave_correct_tables,
    a_refused_persisting_keeps_its_rows,
    a_projects_tests_borrow_an_empty_catalog
);

const APPEND: (&str, &str) = ("Appended", "type: incremental, incremental_column: Price");

/// Runs a package on two days at once. At least one succeeds; the other may lose its commit, or come too late.
fn race(w: &mut Warehouse, package: &str, days: [u32; 2]) {
    let runs = days.map(|on_day| {
        let mut command = w.command(&["run", "--package", package, "--load-time", &day(on_day)]);
        command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
    });
    let ends = runs.map(|run| run.wait_with_output().unwrap());
    let failures: Vec<_> =
        ends.iter().filter(|end| !end.status.success()).map(|end| String::from_utf8_lossy(&end.stderr)).collect();
    println!("{package}: {failures:?}");
    assert!(failures.len() < 2);
    assert!(failures.iter().all(|said| said.contains("Another run") || said.contains("is not later than")));
}

fn two_runs_at_once_leave_correct_tables(w: &mut Warehouse) {
    w.deploy(&(history("Id: int, Price: int", "") + &persistings(&[APPEND])));
    // Into empty tables, and then into filled ones, where nothing but the inserts conflict.
    for (values, days) in [("(1, 10), (2, 20)", [1, 2]), ("(1, 10), (2, 20), (3, 30)", [3, 4])] {
        w.fill("IMP.Part", values);
        race(w, "Stage", days);
        race(w, "Publish", days);
    }
    for table in ["STG.Part", "DWH.Appended"] {
        assert_rows(w.rows(table, "Id, Price"), &["1 | 10", "2 | 20", "3 | 30"]);
    }
    assert_rows(w.rows("STG.Part", "COUNT(DISTINCT SATZ_ID), MIN(SATZ_ID) > 0"), &["3 | true"]);
}

/// No constraint stands behind the checks, and there is one for each shape of statement.
fn a_refused_persisting_keeps_its_rows(w: &mut Warehouse) {
    let tables = [("Replaced", "type: full"), ("Merged", "type: merge"), APPEND];
    let mut definitions = persistings(&tables);
    for (name, _) in tables {
        definitions = definitions.replacen("package: Publish", &format!("package: {name}"), 1);
    }
    w.deploy(&format!("tables:\n  IMP.Part: {{columns: {{Id: int, Price: int}}}}\n{definitions}"));
    w.load(1, "(1, 10)");
    w.fill("IMP.Part", "(2, 20), (2, 20)");
    for (name, _) in tables {
        w.dwhc(&["run", "--package", name]).expect(1, &["duplicate", name]);
        assert_rows(w.rows(&format!("DWH.{name}"), "*"), &["1 | 10"]);
    }
}

fn a_projects_tests_borrow_an_empty_catalog(w: &mut Warehouse) {
    w.define(
        r#"
        tables:
          IMP.Part: {columns: {Id: int, Name: nvarchar(20), Code: varbinary(4), Seen: datetimeoffset(6), Share: float}}
        transformations:
          DWH.Part: {sql: SELECT * FROM IMP.Part}
        tests:
          values arrive as they are:
            loads:
              - IMP.Part:
                  - {Id: 1, Name: "it's \"\\\n🔩", Code: 00ff, Seen: "2024-01-01 01:30:00.000001+05:30", Share: 0.30000000000000004}
                  - {Id: 2, Name: ""}
            expect:
              DWH.Part:
                - {Id: 1, Name: "it's \"\\\n🔩", Code: 00ff, Seen: "2023-12-31 20:00:00.000001Z", Share: 0.30000000000000004}
                - {Id: 2, Name: "", Code: null, Seen: null, Share: null}
        "#,
    );
    let url = w.db.address();
    w.dwhc(&["test", "--server", &url]).expect(0, &["1 test passed"]);
    assert_rows(w.db.query("SHOW SCHEMAS"), &["information_schema"]);
    w.db.execute("CREATE SCHEMA imp");
    w.dwhc(&["test", "--server", &url]).expect(2, &["no schemas", "imp"]);
    assert_rows(w.db.query("SHOW SCHEMAS"), &["imp", "information_schema"]);
}
