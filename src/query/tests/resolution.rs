use super::*;
use crate::model::Symbol;

#[test]
fn valid_sql_gives_its_columns_and_no_diagnostic() {
    let mut wrong = Vec::new();
    for (dialect, sql, expected) in corpus() {
        let resolved = query(dialect, sql);
        let shown = |Output { column, .. }: &Output| format!("{} {}", column.name, column.ty.display(dialect));
        let columns =
            resolved.columns.map_or("?".into(), |columns| columns.iter().map(shown).collect::<Vec<_>>().join(", "));
        let messages: Vec<_> = resolved.diagnostics.iter().map(|found| &found.message).collect();
        if columns != expected || !messages.is_empty() {
            wrong.push(format!("{sql}\n    {columns} {messages:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn origins_reach_through_ctes_and_subqueries() {
    let sql = "WITH c AS (SELECT Id AS K, Price * Id AS V FROM IMP.Item) SELECT K, V + 1 AS W, 1 AS One FROM (SELECT * FROM c) d";
    let origins: Vec<_> =
        query(SqlServer, sql).columns.unwrap().into_iter().map(|output| output.column.origin).collect();
    let of = |column| crate::model::ColumnName { object: ObjectName::new("IMP", "Item"), column: Name::new(column) };
    assert_eq!(origins, [Origin::Copied(of("Id")), Origin::Computed(vec![of("Price"), of("Id")]), Origin::Own]);
}

#[test]
fn each_name_is_a_reference_and_each_output_has_its_expression() {
    let sql = "SELECT x = (name), CAST(d.id AS int) AS y FROM (SELECT name, id FROM imp.item) d";
    let resolved = query(SqlServer, sql);
    let shown = |reference: &Reference| match &reference.symbol {
        Symbol::Column(column) => format!("{}: {}", &sql[reference.span.range()], column.column),
        other => {
            format!("{}: {}", &sql[reference.span.range()], *other == Symbol::Object(ObjectName::new("IMP", "Item")))
        }
    };
    let references: Vec<_> = resolved.references.iter().map(shown).collect();
    assert_eq!(references, ["imp.item: true", "name: Name", "id: Id", "name: Name", "id: Id"]);
    let expressions: Vec<_> = resolved.columns.unwrap().iter().map(|output| &sql[output.expression.range()]).collect();
    assert_eq!(expressions, ["(name)", "CAST(d.id AS int)"]);
}

#[test]
fn inputs_are_what_is_read_and_defined() {
    let names = |inputs: Vec<(ObjectName, Span)>| inputs.iter().map(|(name, _)| name.to_string()).collect::<Vec<_>>();
    let sql = "WITH Own AS (SELECT 1 AS A FROM IMP.Broken) SELECT (SELECT 1 FROM imp.sale) AS B FROM Own, Nothing";
    let view = Query::parse(&excerpt(sql), SqlServer).unwrap();
    assert_eq!(names(in_context(|context| view.inputs(context))), ["IMP.Broken", "IMP.Sale"]);
    for sql in [
        "DELETE FROM DWH.Own; IF 1 = 1 BEGIN INSERT INTO DWH.Own SELECT Id FROM IMP.Item; END",
        "DELETE FROM DWH.Own; GOTO done; INSERT INTO DWH.Own SELECT Id FROM IMP.Item",
    ] {
        let script = Script::parse(&excerpt(sql), SqlServer).unwrap();
        assert_eq!(names(in_context(|context| script.inputs(context))), ["IMP.Item"], "{sql}");
    }
}

#[test]
fn only_a_plain_query_of_one_input_is_row_by_row() {
    assert!(
        query(SqlServer, "WITH c AS (SELECT * FROM IMP.Item) SELECT UPPER(Name) AS A FROM c WHERE Id > 1").row_by_row
    );
    for sql in [
        "SELECT MAX(Id) AS A FROM IMP.Item",
        "SELECT DISTINCT Id FROM IMP.Item",
        "SELECT TOP 1 Id FROM IMP.Item",
        "SELECT Name FROM IMP.Item, IMP.Sale",
        "SELECT Id FROM IMP.Item WHERE Id IN (SELECT Id FROM IMP.Sale)",
        "SELECT Id FROM IMP.Sale WHERE [Sold On] < GETDATE()",
        "SELECT dbo.Lookup(Id) AS A FROM IMP.Item",
        "SELECT LAG(Id) OVER (ORDER BY Id) AS A FROM IMP.Item",
    ] {
        assert!(!query(SqlServer, sql).row_by_row, "{sql}");
    }
}
