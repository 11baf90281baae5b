//! What is different on Trino. The scenarios that it shares with the other engines stand with those.

mod compiling;
mod connecting;
mod loading;
mod redeploying;

/// `IMP.Part` historized into `STG.Part`. `options` continues the historization's flow mapping.
fn history(columns: &str, options: &str) -> String {
    format!(
        "tables:\n  IMP.Part: {{primary_key: Id, columns: {{{columns}}}}}\n\
         historizations:\n  STG.Part: {{source: IMP.Part, package: Stage, {options}}}\n"
    )
}

/// Continues [`history`]: `IMP.Part` through the view `DWH.Part` into these tables of `DWH`.
fn persistings(tables: &[(&str, &str)]) -> String {
    let table =
        |(name, options): &(&str, &str)| format!("  DWH.{name}: {{source: DWH.Part, package: Publish, {options}}}\n");
    let tables: String = tables.iter().map(table).collect();
    format!("transformations:\n  DWH.Part: {{primary_key: Id, sql: SELECT * FROM IMP.Part}}\npersistings:\n{tables}")
}
