//! From a warehouse to the text of its scripts.

use crate::model::{Name, Object, Warehouse};
use crate::spec::Engine;

/// One file of a build.
pub struct File {
    /// Relative to the target's folder, with forward slashes.
    pub path: String,
    pub text: String,
}

/// A template failed, which is a fault of dwhc and never of the definitions.
pub type Error = minijinja::Error;

/// Every file of one target's folder, or with `only` just those packages' two scripts each.
pub fn build(_warehouse: &Warehouse, _engine: Engine, _only: &[Name]) -> Result<Vec<File>, Error> {
    Ok(Vec::new())
}

/// The statements that deploy one object, and load it if it is an operation's target.
pub fn object(_warehouse: &Warehouse, _object: &Object, _engine: Engine) -> Result<String, Error> {
    Ok(String::new())
}

/// The statements that load an operation's target, without the transaction, lock and log around them.
pub fn body(_warehouse: &Warehouse, _object: &Object, _engine: Engine) -> Result<String, Error> {
    Ok(String::new())
}
