//! What users write. The doc comments of these types are the text of the JSON Schemas and of the manual's reference.

mod choices;

pub use choices::{EmptySource, Engine, IdentifierCase, MissingRecords, PackageType, Replacement, Scd};
