//! What only a deployment to Trino refuses. `emit/trino/refusals.sql` decides the same.

use super::Change;
use super::Verdict::Refused;
use crate::emit::{ColumnState, TableState};
use crate::plan::Keeps;

pub fn holds(table: &TableState) -> bool {
    table.columns.iter().any(|column| column.iceberg_type.is_some())
}

/// `old` is `None` for a column that is added.
pub fn refusal(old: Option<&ColumnState>, new: &ColumnState, keeps: Keeps) -> Option<Change> {
    let after = new.iceberg_type.as_deref()?;
    let Some(old) = old else {
        let sentence = "Column {} would have to be filled in the stored versions, which no load on Trino does.";
        return new.record.fills.then(|| Refused.of_column(sentence, &[&new.name]));
    };
    if old.record.id != new.record.id && !new.renamed_from.iter().any(|name| super::id(name) == old.record.id) {
        return Some(Refused.of_column(
            "Column {} would take the place of {}, which Trino's script cannot rename.",
            &[&new.name, &old.name],
        ));
    }
    let before = old.iceberg_type.as_deref().filter(|before| !fits(before, after))?;
    let sentence = match keeps {
        Keeps::History => "Column {} would change from {} to {}, which Iceberg cannot do.",
        _ => {
            "Column {} would change from {} to {}, which Iceberg cannot do. If its rows can be loaded again, drop the table."
        }
    };
    Some(Refused.of_column(sentence, &[&new.name, before, after]))
}

fn fits(before: &str, after: &str) -> bool {
    let digits = |ty: &str| {
        let (precision, scale) = ty.strip_prefix("decimal(")?.strip_suffix(')')?.split_once(',')?;
        precision.parse::<u8>().ok().zip(scale.parse::<u8>().ok())
    };
    before == after
        || matches!((before, after), ("integer", "bigint") | ("real", "double"))
        || digits(before).zip(digits(after)).is_some_and(|(old, new)| old.0 < new.0 && old.1 == new.1)
}
