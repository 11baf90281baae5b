//! Changes that would damage what cannot be loaded again. [`attempt`] checks that each changes nothing.

use super::*;
use crate::support::{assert_rows, on_each_engine};

on_each_engine!(
    history_keeps_its_types_and_its_key,
    gathered_rows_keep_their_types_and_their_key,
    a_load_cannot_go_by_a_column_that_the_stored_rows_lack,
    a_source_table_changes_only_if_its_values_survive,
    an_empty_column_of_a_source_table_takes_any_type,
    a_rename_fails_if_both_names_exist,
    the_stock_client_stops_at_a_refusal,
);

fn history_keeps_its_types_and_its_key(w: &mut Warehouse) {
    let columns = "Id: int, Price: 'decimal(9,3)', Name: nvarchar(9)";
    deploy(w, &chain(columns, TRUNCATE));
    w.load(1, "(1, 1.125, 'a')");
    for (old, new, column) in [
        ("decimal(9,3)", "decimal(12,2)", "Price"),
        ("decimal(9,3)", "decimal(9,4)", "Price"),
        ("decimal(9,3)", "float", "Price"),
        ("nvarchar(9)", "nvarchar(8)", "Name"),
        ("nvarchar(9)", "varchar(20)", "Name"),
        ("[Id]", "[Id, Name]", "Name"),
        ("[Id]", "[Name]", "Id"),
    ] {
        let changed = chain(&format!("{columns}, More: int"), TRUNCATE).replace(old, new);
        refuse(w, &changed, &["Nothing was deployed", &format!("STG.Part: the column {column}")]);
    }
    w.load(2, "(1, 1.125, 'a')");
    assert_rows(w.history("Price"), &["1.125 | day 1 | open"]);
}

fn gathered_rows_keep_their_types_and_their_key(w: &mut Warehouse) {
    let manual = "type: manual, procedure: 'INSERT INTO DWH.Part_T (Id, Price) SELECT Id, Price FROM DWH.Part;'";
    for_each(w, ["type: incremental, incremental_column: Id", manual], |w, persisting| {
        deploy(w, &persisted("primary_key: Id", persisting));
        w.load(1, "(1, 7)");
        refuse(w, &persisted("primary_key: Id, columns: {Price: smallint}", persisting), &["DWH.Part_T", "Price"]);
        refuse(w, &persisted("primary_key: [Id, Price]", persisting), &["DWH.Part_T", "Price", "key"]);
        assert_rows(w.rows("DWH.Part_T", "Id, Price"), &["1 | 7"]);
    });
}

fn a_load_cannot_go_by_a_column_that_the_stored_rows_lack(w: &mut Warehouse) {
    let by = |column: &str, view: &str| {
        persisted(view, &format!("type: incremental, incremental_column: {column}"))
            .replace("SELECT Id,", &format!("SELECT Id AS {column},"))
    };
    deploy(w, &by("Nr", ""));
    w.load(1, "(1, 7)");
    refuse(w, &by("Seen", ""), &["DWH.Part_T", "Seen", "renamed_from"]);
    redeploy(w, &by("Seen", "columns: {Seen: {renamed_from: Nr}}"), "safe");
    w.load(2, "(1, 7), (2, 8)");
    assert_rows(w.rows("DWH.Part_T", "Seen"), &["1", "2"]);

    *w = Warehouse::new(w.engine);
    deploy(w, &chain("Id: int", HISTORICAL));
    let renamed = chain("Id: int", HISTORICAL).replace("package:", "history_columns: {valid_to: Until}, package:");
    refuse(w, &renamed, &["DWH.Part_T", "Until"]);
}

fn source(columns: &str) -> String {
    format!("tables:\n  IMP.Part: {{columns: {{{columns}}}}}")
}

fn a_source_table_changes_only_if_its_values_survive(w: &mut Warehouse) {
    let columns = "Price: 'decimal(9,3)', Name: varchar(9), Nr: varchar(8), Size: int";
    deploy(w, &source(columns));
    w.fill("IMP.Part", "(1.250, 'abc', '007', NULL), (2, '', '8', 300)");
    for (old, new, column) in [
        ("decimal(9,3)", "decimal(9,1)", "Price"),
        ("varchar(9)", "varchar(2)", "Name"),
        ("varchar(9)", "int", "Name"),
        ("varchar(8)", "int", "Nr"),
        ("Size: int", "Size: date", "Size"),
        ("Size: int", "Size: int not null", "Size"),
    ] {
        refuse_for_rows(w, &source(&columns.replace(old, new)), &["IMP.Part", &format!("column {column}")]);
    }
    redeploy(w, &source("Price: 'decimal(4,2) not null', Name: varchar(3), Nr: varchar(3), Size: varchar(3)"), "safe");
    assert_rows(w.rows("IMP.Part", "*"), &["1.25 | abc | 007 | NULL", "2.00 |  | 8 | 300"]);
    assert_refused(w.db.try_execute("INSERT INTO IMP.Part (Name) VALUES ('x')"), &["Price"]);
}

fn an_empty_column_of_a_source_table_takes_any_type(w: &mut Warehouse) {
    deploy(w, &source("Id: int, Seen: int"));
    w.fill("IMP.Part", "(1, NULL)");
    redeploy(w, &source("Id: int, Seen: date"), "safe");
    w.db.execute("INSERT INTO IMP.Part VALUES (2, '2024-01-31')");
    assert_rows(w.rows("IMP.Part", "*"), &["1 | NULL", "2 | 2024-01-31"]);
}

fn a_rename_fails_if_both_names_exist(w: &mut Warehouse) {
    let both = historized("Id: int, Cost: int, Price: int", "") + "  STG.Old: {source: IMP.Part, package: Stage}\n";
    deploy(w, &both);
    refuse(
        w,
        &historized("Id: int, Price: {type: int, renamed_from: Cost}", ""),
        &["STG.Part", "Price", "former name"],
    );
    refuse(w, &historized("Id: int, Cost: int, Price: int", "renamed_from: STG.Old"), &["STG.Part", "renamed_from"]);
}

fn the_stock_client_stops_at_a_refusal(w: &mut Warehouse) {
    deploy(w, &historized("Id: int", ""));
    let before = catalog(w);
    w.project = built(project(&historized("Id: smallint, More: int", "")));
    for script in ["deploy.sql", "packages/Stage.sql"] {
        assert_refused(w.run_client(script), &["STG.Part: the column Id"]);
        assert_eq!(catalog(w), before);
    }
}
