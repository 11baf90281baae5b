//! From a dialect's spelling to a type.

use super::Type;
use crate::diagnostic::closest;
use crate::spec::Engine::{self, DuckDb, Postgres, SqlServer};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TypeError {
    /// No dialect has a type of this name. With the whole spelling that was probably meant.
    Unknown { meant: Option<String> },
    /// The name is right and what follows it is not. With the rule that it breaks, as a clause.
    Arguments(String),
}

const ALL: &[Engine] = &Engine::DIALECTS;
const MS: &[Engine] = &[SqlServer];
const PG: &[Engine] = &[Postgres];
const DUCK: &[Engine] = &[DuckDb];
const PG_DUCK: &[Engine] = &[Postgres, DuckDb];

/// What a type's name means, before its arguments are known.
#[derive(Clone, Debug)]
enum Family {
    Plain(Type),
    Decimal,
    Float,
    Text { fixed: bool, national: bool },
    Binary { fixed: bool },
    Time,
    Timestamp,
    TimestampTz,
    Native,
}

const fn int(bits: u8, signed: bool) -> Family {
    Family::Plain(Type::Integer { bits, signed })
}

const BYTES: Family = Family::Plain(Type::Binary { length: None, fixed: false });

/// Each name with the dialects that give it this meaning. A name that the project's dialect lacks has its first one.
#[rustfmt::skip]
const NAMES: &[(&[&str], &[Engine], Family)] = &[
    (&["int", "integer", "int4"], ALL, int(32, true)),
    (&["bigint", "int8"], ALL, int(64, true)),
    (&["smallint", "int2"], ALL, int(16, true)),
    (&["tinyint"], MS, int(8, false)),
    (&["tinyint", "int1"], DUCK, int(8, true)),
    (&["utinyint"], DUCK, int(8, false)),
    (&["usmallint"], DUCK, int(16, false)),
    (&["uinteger"], DUCK, int(32, false)),
    (&["ubigint"], DUCK, int(64, false)),
    (&["hugeint", "int128"], DUCK, int(128, true)),
    (&["bit", "boolean", "bool"], ALL, Family::Plain(Type::Boolean)),
    (&["decimal", "numeric", "dec"], ALL, Family::Decimal),
    (&["money"], MS, Family::Plain(Type::Money)),
    (&["money"], PG, Family::Native),
    (&["smallmoney"], MS, Family::Plain(Type::SmallMoney)),
    (&["float"], ALL, Family::Float),
    (&["real", "float4"], ALL, Family::Plain(Type::Real)),
    (&["double precision", "double", "float8"], ALL, Family::Plain(Type::Double)),
    (&["nvarchar", "national character varying"], ALL, Family::Text { fixed: false, national: true }),
    (&["varchar", "character varying", "char varying"], ALL, Family::Text { fixed: false, national: false }),
    (&["nchar", "national character"], ALL, Family::Text { fixed: true, national: true }),
    (&["char", "character", "bpchar"], ALL, Family::Text { fixed: true, national: false }),
    (&["text"], MS, Family::Plain(Type::LegacyText { unicode: false })),
    (&["text", "string"], PG_DUCK, Family::Plain(Type::TEXT)),
    (&["ntext"], MS, Family::Plain(Type::LegacyText { unicode: true })),
    (&["sysname"], MS, Family::Plain(Type::Text { length: Some(128), fixed: false, unicode: true })),
    (&["varbinary"], ALL, Family::Binary { fixed: false }),
    (&["binary"], ALL, Family::Binary { fixed: true }),
    (&["bytea", "blob"], PG_DUCK, BYTES),
    (&["image"], MS, Family::Plain(Type::LegacyBinary)),
    (&["rowversion", "timestamp"], MS, Family::Plain(Type::RowVersion)),
    (&["date"], ALL, Family::Plain(Type::Date)),
    (&["time", "time without time zone"], ALL, Family::Time),
    (&["datetime2", "timestamp without time zone"], ALL, Family::Timestamp),
    (&["timestamp"], PG_DUCK, Family::Timestamp),
    (&["datetime"], MS, Family::Plain(Type::DateTime)),
    (&["datetime"], PG_DUCK, Family::Timestamp),
    (&["smalldatetime"], MS, Family::Plain(Type::SmallDateTime)),
    (&["timestamp_s"], DUCK, Family::Plain(Type::Timestamp { digits: 0 })),
    (&["timestamp_ms"], DUCK, Family::Plain(Type::Timestamp { digits: 3 })),
    (&["timestamp_ns"], DUCK, Family::Plain(Type::Timestamp { digits: 9 })),
    (&["datetimeoffset", "timestamptz", "timestamp with time zone"], ALL, Family::TimestampTz),
    (&["interval"], PG_DUCK, Family::Plain(Type::Interval)),
    (&["uniqueidentifier", "uuid"], ALL, Family::Plain(Type::Uuid)),
    (&["xml"], ALL, Family::Plain(Type::Xml)),
    (&["json"], PG_DUCK, Family::Plain(Type::Json)),
    (&["jsonb"], PG, Family::Plain(Type::Jsonb)),
    (&["geography", "geometry"], &[SqlServer, Postgres], Family::Native),
    (&["hierarchyid", "sql_variant"], MS, Family::Native),
    (&["timetz", "time with time zone"], PG_DUCK, Family::Native),
    (&["inet", "cidr", "macaddr", "macaddr8", "citext", "hstore", "tsvector", "varbit", "oid"], PG, Family::Native),
    (&["int4range", "int8range", "numrange", "daterange", "tsrange", "tstzrange"], PG, Family::Native),
    (&["point", "line", "lseg", "box", "path", "polygon", "circle"], PG, Family::Native),
];

impl Type {
    /// Reads a type as a column's declaration spells it, such as `decimal(9, 2)` or `timestamp(3) with time zone`.
    pub fn parse(text: &str, dialect: Engine) -> Result<Type, TypeError> {
        let text = text.trim().to_lowercase();
        if let Some(element) = text.strip_suffix("[]") {
            return array_of(element, dialect);
        }
        let (name, arguments) = split(&text)?;
        let meanings = || NAMES.iter().filter(|(names, ..)| names.contains(&name.as_str()));
        let Some((_, engines, family)) = meanings().find(|(_, e, _)| e.contains(&dialect)).or(meanings().next()) else {
            let known = NAMES.iter().flat_map(|(names, ..)| names.iter());
            let in_parentheses = text.find('(').and_then(|open| text[open..].split_inclusive(')').next());
            let meant = closest(&name, known).map(|meant| format!("{meant}{}", in_parentheses.unwrap_or_default()));
            return Err(TypeError::Unknown { meant });
        };
        let engine = if engines.contains(&dialect) { dialect } else { engines[0] };
        family.with(&name, &arguments, engine).map_err(TypeError::Arguments)
    }
}

fn array_of(element: &str, dialect: Engine) -> Result<Type, TypeError> {
    let scalar = element.trim_end_matches("[]");
    let engine = if dialect == SqlServer { Postgres } else { dialect };
    let spelled = Type::parse(scalar, dialect)?.display(engine);
    Ok(Type::Native { engine, spelled: format!("{spelled}{}[]", &element[scalar.len()..]) })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Argument {
    Number(u32),
    Max,
}

/// The words of a type, with single spaces, and what stands in its parentheses.
fn split(text: &str) -> Result<(String, Vec<Argument>), TypeError> {
    let malformed = || TypeError::Arguments("its parentheses must hold whole numbers, or `max`".into());
    let (words, list) = match text.split_once('(') {
        None => (text.to_owned(), None),
        Some((before, rest)) => {
            let (list, after) = rest.split_once(')').ok_or_else(malformed)?;
            (format!("{before} {after}"), Some(list))
        }
    };
    let argument = |text: &str| match text.trim() {
        "max" => Ok(Argument::Max),
        digits => digits.parse().map(Argument::Number).map_err(|_| malformed()),
    };
    let arguments = list.into_iter().flat_map(|list| list.split(',')).map(argument).collect::<Result<_, _>>()?;
    let words = words.replace(['[', ']'], "");
    Ok((words.split_whitespace().collect::<Vec<_>>().join(" "), arguments))
}

impl Family {
    fn with(&self, name: &str, arguments: &[Argument], engine: Engine) -> Result<Type, String> {
        use Argument::Number;
        Ok(match (self, arguments) {
            (Family::Plain(ty), []) => ty.clone(),
            (Family::Plain(Type::RowVersion), [_]) if name == "timestamp" => {
                Type::Timestamp { digits: digits("datetime2", arguments, engine)? }
            }
            (Family::Native, []) => Type::Native { engine, spelled: name.into() },
            (Family::Plain(_) | Family::Native, _) => return Err(format!("`{name}` takes no length or precision")),
            (Family::Decimal, _) => decimal(arguments, engine)?,
            (Family::Float, []) if engine == DuckDb => Type::Real,
            (Family::Float, [Number(1..=24)]) => Type::Real,
            (Family::Float, [] | [Number(25..=53)]) => Type::Double,
            (Family::Float, _) => return Err("the precision of `float` is from 1 to 53".into()),
            (&Family::Text { fixed, national }, _) => {
                let unicode = national || engine != SqlServer;
                let length = length(name, arguments, fixed, if national { 4000 } else { 8000 }, engine)?;
                Type::Text { length, fixed: fixed && length.is_some(), unicode }
            }
            (&Family::Binary { fixed }, _) => {
                let length = length(name, arguments, fixed, 8000, engine)?;
                Type::Binary { length, fixed: fixed && length.is_some() }
            }
            (Family::Time, _) => Type::Time { digits: digits(name, arguments, engine)? },
            (Family::Timestamp, _) => Type::Timestamp { digits: digits(name, arguments, engine)? },
            (Family::TimestampTz, _) => Type::TimestampTz { digits: digits(name, arguments, engine)? },
        })
    }
}

fn decimal(arguments: &[Argument], engine: Engine) -> Result<Type, String> {
    let most = if engine == Postgres { 1000 } else { 38 };
    let (precision, scale) = match (arguments, engine) {
        ([], Postgres) => return Ok(Type::Numeric),
        ([], SqlServer) => (18, 0),
        ([], DuckDb) => (18, 3),
        (&[Argument::Number(precision)], _) => (precision, 0),
        (&[Argument::Number(precision), Argument::Number(scale)], _) => (precision, scale),
        _ => return Err("a decimal takes a precision and a scale, as in `decimal(19,4)`".into()),
    };
    if !(1..=most).contains(&precision) {
        return Err(format!("the precision of a decimal is from 1 to {most} on {engine}"));
    }
    if scale > precision {
        return Err("the scale cannot exceed the precision, which counts the digits on both sides of the point".into());
    }
    Ok(Type::Decimal { precision: precision as u16, scale: scale as u16 })
}

fn length(name: &str, arguments: &[Argument], fixed: bool, most: u32, engine: Engine) -> Result<Option<u32>, String> {
    let most = if engine == SqlServer { most } else { 10_485_760 };
    match *arguments {
        [] if engine == DuckDb || name == "bpchar" => Ok(None),
        [] if fixed => Ok(Some(1)),
        [] if engine == Postgres => Ok(None),
        [] => Err(format!("SQL Server would give `{name}` a length of 1: write `{name}(50)` or `{name}(max)`")),
        [Argument::Max] if !fixed => Ok(None),
        [Argument::Number(length)] if (1..=most).contains(&length) => Ok(Some(length)),
        _ => Err(format!("the length of `{name}` is from 1 to {most}{}", if fixed { "" } else { ", or `max`" })),
    }
}

/// The digits after a second's decimal point.
fn digits(name: &str, arguments: &[Argument], engine: Engine) -> Result<u8, String> {
    let of_sql_server = engine == SqlServer || matches!(name, "datetime2" | "datetimeoffset");
    let most = if of_sql_server { 7 } else { 6 };
    match *arguments {
        [] if name.contains("zone") || name == "timestamptz" => Ok(6),
        [] => Ok(most),
        [Argument::Number(digits)] if digits <= most.into() => Ok(digits as u8),
        _ => Err(format!("`{name}` has from 0 to {most} digits after the second")),
    }
}
