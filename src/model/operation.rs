//! The two operations that fill a table: historizing and persisting.

use std::collections::BTreeMap;

use super::{Name, ObjectName};
use crate::spec::{EmptySource, Engine, MissingRecords, Replacement, Scd};

/// A user's SQL, ready for each target.
pub type Sql = BTreeMap<Engine, String>;

/// What both kinds of operation have.
#[derive(Clone, Debug)]
pub struct Operation {
    pub source: ObjectName,
    pub package: Name,
    pub indexes: Vec<Index>,
    /// It may take over a table that dwhc did not create for it.
    pub adopt: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Index {
    pub columns: Vec<Name>,
    pub unique: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HistoryColumns {
    pub surrogate_key: Name,
    pub valid_from: Name,
    pub valid_to: Name,
}

/// Its object's columns are the three history columns and then the source's, none of them with `hash_of`.
#[derive(Clone, Debug)]
pub struct Historization {
    pub operation: Operation,
    pub history_columns: HistoryColumns,
    /// What identifies a record over all its versions: the source's primary key, or its hash key.
    pub key: Vec<Name>,
    /// The policy of each source column outside the key, in the source's order.
    pub policies: Vec<(Name, Scd)>,
    /// The columns with `when_added: fill_current`.
    pub filled_when_added: Vec<Name>,
    pub missing_records: MissingRecords,
    pub empty_source: EmptySource,
}

/// The part that a column plays in a history table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    SurrogateKey,
    ValidFrom,
    ValidTo,
    Key,
    Tracked(Scd),
}

impl Historization {
    /// Whether the first load after the column was added writes it into the current versions, in place.
    pub fn fills(&self, column: &Name) -> bool {
        self.filled_when_added.contains(column) || self.role(column) == Some(Role::Tracked(Scd::Keep))
    }

    pub fn role(&self, column: &Name) -> Option<Role> {
        let HistoryColumns { surrogate_key, valid_from, valid_to } = &self.history_columns;
        let own = [(surrogate_key, Role::SurrogateKey), (valid_from, Role::ValidFrom), (valid_to, Role::ValidTo)];
        let key = self.key.iter().map(|name| (name, Role::Key));
        let tracked = self.policies.iter().map(|(name, scd)| (name, Role::Tracked(*scd)));
        own.into_iter().chain(key).chain(tracked).find(|(name, _)| *name == column).map(|(_, role)| role)
    }
}

/// Its object has the transformation's columns, none with `hash_of`, and its primary key. Those of the key are NOT NULL.
#[derive(Clone, Debug)]
pub struct Persisting {
    pub operation: Operation,
    pub how: PersistingType,
}

#[derive(Clone, Debug)]
pub enum PersistingType {
    Full(Replacement),
    Merge,
    /// If the transformation declares no primary key, the surrogate key is the table's.
    Historical(HistoryColumns),
    Incremental {
        column: Name,
    },
    /// The routine's body for each target.
    Manual(Sql),
}
