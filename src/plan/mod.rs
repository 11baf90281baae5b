//! What each load and each deployment does, as steps in no dialect in particular.
//!
//! Every rule about rows is decided here and nowhere else. [`emit`](crate::emit) only spells the steps.

mod changes;
mod delivery;
mod deploy;
mod historize;
mod load;
mod persist;
mod registry;
mod sql;
mod step;
mod table;

pub use deploy::{Deployment, view_columns};
pub use load::{LOAD_TIME, Load, summary};
pub use sql::{Expr, Relation, Select, Source};
pub use step::{Action, Assignment, Merge, Step, Swap, Variable};
pub use table::{Field, Purpose, Table, TableIndex};
