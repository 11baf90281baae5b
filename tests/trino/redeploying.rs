//! Deploying again, with no transaction and only the changes that Iceberg makes in place.

use super::history;
use crate::running::Commands;
use crate::support::{Warehouse, assert_refused, assert_rows, on_trino};

on_trino!(columns_are_added_widened_and_renamed_and_the_rest_is_refused);

fn columns_are_added_widened_and_renamed_and_the_rest_is_refused(w: &mut Warehouse) {
    let view = "transformations:\n  DWH.Part: {sql: SELECT Id FROM STG.Part}\n";
    w.deploy(&(history("Id: int, Price: 'decimal(5,2)', Label: varchar(4), Old: int not null", "") + view));
    w.load(1, "(1, 10, 'bolt', 7), (2, 20, 'nut', 8)");
    let stale = w.script("run.sql").replace(":load_time", "'2024-03-02'");

    w.build(
        &history("Id: int, Price: 'decimal(9,3)', Label: varchar(3), Size: int", "columns: {Size: {scd: 0}}")
            .replace("primary_key: Id", "primary_key: [Id, Old]")
            .replace("Size: int", "Size: int, Old: int"),
    );
    let causes = [
        "Nothing was deployed",
        "STG.Part: the column Price would change from decimal(5,2) to decimal(9,3)",
        "STG.Part: the column Label would be narrowed",
        "STG.Part: the column Size would have to be filled",
        "STG.Part: the column Old would change its part in the key",
    ];
    assert_refused(w.run_client("deploy.sql"), &causes);
    assert_rows(w.rows("IMP.Part", "*"), &["1 | 10.00 | bolt | 7", "2 | 20.00 | nut | 8"]);

    let columns = "Id: bigint, Price: 'decimal(22,2)', Name: {type: varchar(20), renamed_from: Label}, Size: int";
    w.build(&history(columns, "renamed_from: STG.Part").replace("STG.Part: {", "STG.Parts: {"));
    w.dwhc(&["deploy"]).expect(0, &[]);
    assert_rows(w.db.query("SHOW TABLES FROM dwh"), &[""; 0]);
    assert!(w.db.try_execute(&stale).is_err(), "a load that was built for the old columns ran");
    w.fill("IMP.Part", "(1, 10, 'bolt', NULL, NULL), (2, 1e19, 'wing nut', NULL, 5), (9000000000, 0, 'pin', NULL, 6)");
    w.dwhc(&["run", "--load-time", "2024-03-02"]).expect(0, &[]);
    let expected = [
        "1 | 10.00 | bolt | 7 | NULL | day 1 | open",
        "2 | 20.00 | nut | 8 | NULL | day 1 | day 2",
        "2 | 10000000000000000000.00 | wing nut | NULL | 5 | day 2 | open",
        "9000000000 | 0.00 | pin | NULL | 6 | day 2 | open",
    ];
    assert_rows(w.rows("STG.Parts", "Id, Price, Name, Old, Size, DAT_VON_HIST, DAT_BIS_HIST"), &expected);
}
