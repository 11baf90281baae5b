//! The warehouse in `examples/northwind`.

use std::path::Path;

use crate::support::{Project, Warehouse, assert_rows, on_each_engine};

on_each_engine!(two_days_load_as_its_readme_says);

fn northwind() -> Project {
    Project::copy_of(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/northwind"))
}

#[test]
fn it_has_no_warnings() {
    let output = northwind().dwhc(&["check", "--deny-warnings"]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn its_committed_scripts_are_current() {
    let project = northwind();
    let is_current = || project.dwhc(&["build", "--check", "--target", "sqlserver"]).status.success();
    assert!(is_current(), "examples/northwind/build/sqlserver is stale. Run scripts/example and commit the result.");
    project.write("build/sqlserver/run.sql", "");
    assert!(!is_current(), "a changed script went unnoticed");
}

fn two_days_load_as_its_readme_says(w: &mut Warehouse) {
    w.project = northwind();
    w.project.build();
    w.run_client("deploy.sql").unwrap();
    for delivery in ["data/day1.sql", "data/day2.sql"] {
        w.db.run_client(&w.project.path(delivery)).unwrap();
        w.run_client("run.sql").unwrap();
    }

    let customers = [
        "COPKE | Leeds | 7500.0000 | 2019-04-02 | true",
        "DREIL | Aachen | 8000.0000 | 2021-09-13 | false",
        "DREIL | Eupen | 8000.0000 | 2021-09-13 | true",
        "FAROL | Porto | 2500.0000 | 2023-01-30 | true",
        "TIDEW | Halifax | 1000.0000 | 2024-06-11 | false",
    ];
    let columns = "CustomerID, City, CreditLimit, CustomerSince, DAT_BIS_HIST = '9999-12-31'";
    assert_rows(w.rows("DWH.DIM_Customers_T", columns), &customers);
    let sales = [
        "Belgium | Drinks | 52.0000",
        "Germany | Drinks | 125.0000",
        "Germany | Preserves | 24.0000",
        "Portugal | Preserves | 31.5000",
        "UK | Drinks | 180.0000",
        "UK | Grains | 120.0000",
    ];
    assert_rows(w.rows("DM.SalesByCountry_T", "*"), &sales);
    assert_rows(w.rows("DM.LowestStock_T", "*"), &["1 | 70", "2 | 20", "3 | 30", "4 | 0", "5 | 160", "6 | 120"]);
    assert_rows(w.rows("DWH.DIM_Shippers_T", "ShipperID"), &["1", "3"]);
    assert_rows(w.rows("STG.OrderDetails WHERE OrderID = 502 AND ProductID = 2", "Quantity"), &["20", "25"]);
    assert_rows(w.rows("CFG.LOAD_LOG WHERE outcome <> 'succeeded'", "target, outcome"), &["STG.Categories | skipped"]);
}
