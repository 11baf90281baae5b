//! From a type as a source writes it to one that the project can hold.

use super::found::{Found, TypeName, UserType};
use crate::model::Type;
use crate::spec::Engine::{DuckDb, Postgres, SqlServer};

/// Aliases of aliases end here, even if they go round in a circle.
const MAX_ALIASES: usize = 16;
/// With a limit, text can be part of a key on any engine. An enum's label has at most 63 bytes on PostgreSQL.
pub const SHORT_TEXT: Type = Type::Text { length: Some(255), fixed: false, unicode: true };

pub struct Resolved {
    /// `None` if dwhc knows no such type.
    pub ty: Option<Type>,
    pub nullable: bool,
    pub is_enum: bool,
}

pub fn resolve(written: &TypeName, found: &Found) -> Resolved {
    let (mut current, mut dimensions, mut nullable, mut is_enum) = (written, written.dimensions, true, false);
    let (mut element, mut alias) = (None, None);
    for _ in 0..MAX_ALIASES {
        // An alias may have the name of the type that it stands for.
        match found.user_type(current).filter(|_| alias != Some(&current.name) || current.schema.is_some()) {
            Some(UserType::Alias { base, nullable: allows_null }) => {
                nullable &= *allows_null || dimensions > 0;
                alias = Some(&current.name);
                (current, dimensions) = (base, dimensions + base.dimensions);
                continue;
            }
            Some(UserType::Other) => {}
            Some(UserType::Enum) => is_enum = true,
            None if current.name == "enum" => is_enum = true,
            None => element = built_in(current, found),
        }
        break;
    }
    let element = if is_enum { Some(SHORT_TEXT) } else { element };
    let array =
        |element: Type| Type::parse(&(element.display(found.dialect) + &"[]".repeat(dimensions)), found.dialect);
    let ty = if dimensions == 0 { element } else { element.and_then(|element| array(element).ok()) };
    Resolved { ty, nullable, is_enum }
}

fn built_in(TypeName { name, arguments, .. }: &TypeName, found: &Found) -> Option<Type> {
    let parse = |text: &str| Type::parse(text, found.dialect).ok();
    match (&**name, found.dialect) {
        ("bit" | "bit varying" | "varbit", Postgres) => parse("varbit"),
        ("bit", DuckDb) => None,
        ("name", Postgres) => parse("varchar(63)"),
        ("binary varying", SqlServer) => parse(&format!("varbinary{arguments}")),
        // What follows these only restricts their values.
        ("xml" | "geography" | "geometry" | "interval" | "timetz" | "time with time zone", _) => parse(name),
        (_, dialect) => parse(&format!("{name}{arguments}")).or_else(|| match &**name {
            "numeric" | "decimal" if dialect == Postgres => Some(Type::Numeric),
            _ if arguments.is_empty() && name.contains("var") => parse(&format!("{name}(1)")),
            _ => None,
        }),
    }
}
