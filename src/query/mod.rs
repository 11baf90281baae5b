//! Users' SQL: what it reads, what it gives, and how each target must write it. No database is asked.

use std::collections::BTreeMap;

use crate::diagnostic::Diagnostic;
use crate::model::{Column, Name, Naming, Object, ObjectName, Reference, Select};
use crate::source::{Excerpt, Span};
use crate::spec::Engine;

/// The objects that SQL can name.
pub trait Catalog: Sync {
    /// The name as its definition spells it, if there is one, sound or not.
    fn defined(&self, name: &ObjectName) -> Option<&ObjectName>;
    /// `None` for an object whose columns are not known because it has errors; reading it is never a further error.
    fn object(&self, name: &ObjectName) -> Option<&Object>;
    /// For suggestions.
    fn names(&self) -> Box<dyn Iterator<Item = &ObjectName> + '_>;
}

/// What a piece of SQL is read against.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub catalog: &'a dyn Catalog,
    /// Tried first for a name that has no schema.
    pub schema: &'a Name,
}

/// What reading a piece of SQL found. `T` is its text for one target.
#[derive(Clone, Debug, Default)]
pub struct Resolved<T> {
    /// The output, with types and origins. `None` where errors, or a `*` over something unknown, hide it.
    pub columns: Option<Vec<Output>>,
    /// For each target that was asked for and that it can be written for.
    pub sql: BTreeMap<Engine, T>,
    pub references: Vec<Reference>,
    /// Each row depends on one row of one input and on nothing else: no join, subquery, grouping, window or clock.
    pub row_by_row: bool,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub struct Output {
    pub column: Column,
    /// The expression that computes it.
    pub expression: Span,
}

/// The parsed SQL of a transformation.
pub struct Query {}

impl Query {
    pub fn parse(_sql: &Excerpt, _dialect: Engine) -> Result<Query, Diagnostic> {
        Ok(Query {})
    }

    /// Each place where it names a defined object. It needs only [`Catalog::defined`], so it can order the objects.
    pub fn inputs(&self, _context: Context) -> Vec<(ObjectName, Span)> {
        Vec::new()
    }

    pub fn resolve(&self, _context: Context, _targets: &[Naming]) -> Resolved<Select> {
        Resolved::default()
    }
}

/// SQL under `analyze: false`, checked only for what would break the script around it.
pub fn unanalysed(_sql: &Excerpt, _dialect: Engine) -> Result<Select, Diagnostic> {
    Ok(Select::default())
}

/// The statements of a hand-written routine. What the parser cannot read goes through as written, for its own dialect.
pub struct Script {}

impl Script {
    pub fn parse(_sql: &Excerpt, _dialect: Engine) -> Result<Script, Diagnostic> {
        Ok(Script {})
    }

    /// Each place where it reads a defined object.
    pub fn inputs(&self, _context: Context) -> Vec<(ObjectName, Span)> {
        Vec::new()
    }

    /// Each text is whole statements, the last of them ended by a semicolon.
    pub fn resolve(&self, _context: Context, _targets: &[Naming]) -> Resolved<String> {
        Resolved::default()
    }
}
