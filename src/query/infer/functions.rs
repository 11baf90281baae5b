//! The types of built-in functions, by their names in lower case.

use super::arithmetic::{decimal, power};
use super::{HUGEINT, Typed, common, digits, named, varchar};
use crate::model::Type::{self, *};
use crate::spec::Engine::{self, DuckDb, Postgres, SqlServer, Trino};

/// What a function's result depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    /// Its arguments, in one row.
    Scalar,
    Aggregate,
    /// The clock, the session or chance.
    Volatile,
}

/// A function that is not listed here may still be anything, unless [`call`] knows its type.
pub fn nature(name: &str) -> Nature {
    match name {
        "count"
        | "count_big"
        | "sum"
        | "avg"
        | "min"
        | "max"
        | "string_agg"
        | "stdev"
        | "stdevp"
        | "var"
        | "varp"
        | "stddev"
        | "stddev_samp"
        | "stddev_pop"
        | "variance"
        | "var_samp"
        | "var_pop"
        | "bool_and"
        | "bool_or"
        | "every"
        | "any_value"
        | "first"
        | "last"
        | "arg_min"
        | "arg_max"
        | "min_by"
        | "max_by"
        | "median"
        | "corr"
        | "checksum_agg"
        | "approx_count_distinct"
        | "json_agg"
        | "jsonb_agg"
        | "count_if" => Nature::Aggregate,
        "getdate"
        | "getutcdate"
        | "sysdatetime"
        | "sysutcdatetime"
        | "sysdatetimeoffset"
        | "now"
        | "today"
        | "age"
        | "current_timestamp"
        | "current_date"
        | "current_time"
        | "localtimestamp"
        | "localtime"
        | "clock_timestamp"
        | "statement_timestamp"
        | "transaction_timestamp"
        | "newid"
        | "rand"
        | "random"
        | "uuid"
        | "gen_random_uuid"
        | "current_user"
        | "session_user"
        | "system_user"
        | "user"
        | "suser_sname"
        | "user_name"
        | "db_name"
        | "host_name"
        | "current_schema"
        | "current_catalog"
        | "current_role" => Nature::Volatile,
        _ => Nature::Scalar,
    }
}

pub fn call(name: &str, arguments: &[Typed], dialect: Engine) -> Type {
    let argument = |index: usize| arguments.get(index).unwrap_or(&Typed::UNKNOWN);
    match name {
        _ if dialect == Trino => Unknown,
        "min" | "max" if arguments.len() > 1 => Unknown,
        "nullif" if dialect == Postgres && argument(0).ty.is_numeric() => common(arguments, dialect).ty,
        "min" | "max" | "first_value" | "last_value" | "nth_value" | "nullif" => argument(0).ty.clone(),
        "lag" | "lead" if dialect != Postgres => argument(0).ty.clone(),
        "lag" | "lead" => common([argument(0)].into_iter().chain(arguments.get(2)), dialect).ty,
        "coalesce" | "greatest" | "least" => common(arguments, dialect).ty,
        "row_number" | "rank" | "dense_rank" => Type::BIGINT,
        "ntile" => {
            if dialect == Postgres {
                Type::INT
            } else {
                Type::BIGINT
            }
        }
        "percent_rank" | "cume_dist" | "pi" => Double,
        _ if dialect == SqlServer => of_sql_server(name, arguments),
        _ => of_postgres_and_duckdb(name, arguments, dialect),
    }
}

fn of_sql_server(name: &str, arguments: &[Typed]) -> Type {
    let argument = |index: usize| arguments.get(index).unwrap_or(&Typed::UNKNOWN);
    let first = &argument(0).ty;
    let is_unlimited = |ty: &Type| matches!(ty, Text { length: None, .. } | Binary { length: None, .. } | Unknown);
    // The first argument as text, with another length.
    let resized = |resize: &dyn Fn(Option<u32>) -> Option<u32>| match *first {
        Text { length, unicode, .. } => varchar(resize(length), unicode),
        LegacyText { unicode } => varchar(resize(None), unicode),
        _ => as_text(first).map_or(Unknown, |length| varchar(resize(Some(length)), false)),
    };
    let cut = |count: &Typed| {
        let count = count.integer().and_then(|count| u32::try_from(count).ok());
        resized(&|length| length.zip(count).map(|(a, b)| a.min(b)).or(length).or(count))
    };
    let widened = match first {
        Integer { bits: ..32, .. } => Type::INT,
        SmallMoney => Money,
        Real => Double,
        _ if first.is_numeric() => first.clone(),
        _ => Unknown,
    };
    match name {
        "isnull" if argument(0).is_null() => argument(1).ty.clone(),
        "isnull" => first.clone(),
        "iif" | "choose" => common(arguments.iter().skip(1), SqlServer).ty,
        "len" | "datalength" if is_unlimited(first) => Type::BIGINT,
        "charindex" | "patindex" if is_unlimited(&argument(1).ty) => Type::BIGINT,
        "len" | "datalength" | "charindex" | "patindex" | "count" | "year" | "month" | "day" | "datepart"
        | "datediff" | "ascii" | "unicode" | "checksum" | "binary_checksum" | "checksum_agg" | "isnumeric"
        | "isdate" | "isjson" | "difference" | "grouping" | "grouping_id" | "object_id" => Type::INT,
        "count_big" | "datediff_big" | "approx_count_distinct" => Type::BIGINT,
        "sum" | "avg" | "power" => match widened {
            Decimal { scale, .. } => Decimal { precision: 38, scale: if name == "avg" { scale.max(6) } else { scale } },
            other => other,
        },
        "abs" | "sign" | "round" => widened,
        "floor" | "ceiling" => match widened {
            Decimal { precision, .. } => Decimal { precision, scale: 0 },
            other => other,
        },
        "sqrt" | "square" | "exp" | "log" | "log10" | "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "atn2"
        | "rand" | "stdev" | "stdevp" | "var" | "varp" | "percentile_cont" => Double,
        "upper" | "lower" | "ltrim" | "rtrim" | "trim" | "reverse" => resized(&|length| length),
        "left" | "right" => cut(argument(1)),
        "substring" => cut(argument(2)),
        "concat" | "concat_ws" => {
            let length = |value: &Typed| if let Text { length, .. } = value.ty { length } else { as_text(&value.ty) };
            let separators = if name == "concat" {
                Some(0)
            } else {
                length(argument(0)).map(|n| n.saturating_mul(arguments.len() as u32))
            };
            let total = arguments.iter().fold(separators, |total, value| Some(total?.saturating_add(length(value)?)));
            varchar(total, arguments.iter().any(|value| may_be_unicode(&value.ty)))
        }
        "replace"
            if argument(1)
                .text()
                .zip(argument(2).text())
                .is_some_and(|(old, new)| new.chars().count() <= old.chars().count()) =>
        {
            match resized(&|length| length) {
                Text { length, .. } => varchar(length, arguments.iter().any(|value| may_be_unicode(&value.ty))),
                other => other,
            }
        }
        "replace" | "replicate" | "stuff" | "translate" | "string_agg" if !matches!(first, Binary { .. }) => {
            let unicode = !first.is_text() || arguments.iter().any(|value| may_be_unicode(&value.ty));
            let is_unlimited = arguments.iter().any(|value| is_unlimited(&value.ty));
            varchar((!is_unlimited).then_some(if unicode { 4000 } else { 8000 }), unicode)
        }
        "format" | "json_value" => varchar(Some(4000), true),
        "json_query" | "string_escape" => Type::TEXT,
        "quotename" => varchar(Some(258), true),
        "datename" => varchar(Some(30), true),
        "space" | "str" => varchar(Some(8000), false),
        "soundex" => varchar(Some(5), false),
        "char" => Text { length: Some(1), fixed: true, unicode: false },
        "nchar" => varchar(Some(2), true),
        "current_user" | "session_user" | "system_user" | "user" | "suser_sname" | "user_name" | "db_name"
        | "host_name" => varchar(Some(128), true),
        "hashbytes" => Binary { length: Some(64), fixed: false },
        "newid" => Uuid,
        "getdate" | "getutcdate" | "current_timestamp" | "datetimefromparts" => DateTime,
        "sysdatetime" | "sysutcdatetime" | "datetime2fromparts" => Timestamp { digits: 7 },
        "sysdatetimeoffset" | "switchoffset" | "todatetimeoffset" => TimestampTz { digits: 7 },
        "eomonth" | "datefromparts" => Date,
        "dateadd" => match &argument(2).ty {
            Text { .. } | Integer { .. } => DateTime,
            time if time.is_temporal() => time.clone(),
            _ => Unknown,
        },
        "datetrunc" if argument(1).ty.is_temporal() => argument(1).ty.clone(),
        // The methods of xml and hierarchyid values.
        ".value" => argument(1).text().map_or(Unknown, |written| named(written, SqlServer)),
        ".exist" | ".isdescendantof" => Boolean,
        ".getlevel" => Type::SMALLINT,
        ".query" => Xml,
        _ => Unknown,
    }
}

fn may_be_unicode(ty: &Type) -> bool {
    matches!(ty, Text { unicode: true, .. } | LegacyText { unicode: true } | Xml | Native { .. } | Unknown)
}

/// The longest text that SQL Server makes of a value that is not text.
fn as_text(ty: &Type) -> Option<u32> {
    match ty {
        Boolean => Some(1),
        Integer { bits: ..=32, .. } => Some(12),
        Integer { .. } => Some(24),
        _ => (ty.is_numeric() || ty.is_temporal() || *ty == Uuid).then_some(41),
    }
}

fn of_postgres_and_duckdb(name: &str, arguments: &[Typed], dialect: Engine) -> Type {
    let argument = |index: usize| arguments.get(index).unwrap_or(&Typed::UNKNOWN);
    let first = &argument(0).ty;
    let either = |postgres, duckdb| if dialect == Postgres { postgres } else { duckdb };
    match name {
        "count" | "approx_count_distinct" => Type::BIGINT,
        "count_if" => HUGEINT,
        "sum" => match *first {
            Integer { bits: ..=32, .. } => either(Type::BIGINT, HUGEINT),
            Integer { .. } => either(Decimal { precision: 38, scale: 0 }, HUGEINT),
            Decimal { precision: 33.., .. } if dialect == Postgres => Numeric,
            Decimal { scale, .. } => Decimal { precision: 38, scale },
            Real => either(Real, Double),
            Double | Numeric | Interval => first.clone(),
            _ => Unknown,
        },
        "avg" | "stddev" | "stddev_samp" | "stddev_pop" | "variance" | "var_samp" | "var_pop" => match first {
            Real | Double => Double,
            _ if first.is_numeric() => either(Numeric, Double),
            _ => Unknown,
        },
        "any_value" | "first" | "last" | "arg_min" | "arg_max" | "min_by" | "max_by" if arguments.len() <= 2 => {
            first.clone()
        }
        "abs" if first.is_numeric() => first.clone(),
        "ifnull" => common(arguments, dialect).ty,
        "if" => common(arguments.iter().skip(1), dialect).ty,
        "round" | "trunc" | "floor" | "ceil" | "ceiling" => match (first, digits(argument(0))) {
            (Real | Double, _) => Double,
            (Integer { .. }, _) if arguments.len() == 1 => match name {
                "round" | "trunc" => either(Double, first.clone()),
                _ => Double,
            },
            (Integer { .. }, _) if dialect == DuckDb => first.clone(),
            (_, Some((precision, scale))) => {
                let places = arguments.get(1).map_or(Some(0), Typed::integer);
                let kept = places.map_or(scale, |places| places.clamp(0, scale.into()) as u16);
                decimal(precision - scale + 1 + kept, kept, dialect)
            }
            (Numeric, _) => Numeric,
            _ => Unknown,
        },
        "sign" if first.is_numeric() => either(power(first, first, dialect), Type::SMALLINT),
        "mod" => super::binary(argument(0), &sqlparser::ast::BinaryOperator::Modulo, argument(1), dialect),
        "power" | "pow" => power(first, &argument(1).ty, dialect),
        "log" if arguments.len() == 2 => either(Numeric, Double),
        "sqrt" | "exp" | "ln" | "log" | "log10" => power(first, first, dialect),
        "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "atan2" | "degrees" | "radians" | "cbrt" | "random"
        | "corr" => Double,
        "length" | "char_length" | "character_length" | "octet_length" | "len" | "strlen" | "strpos" | "position"
        | "instr" | "ascii" | "cardinality" | "array_length" | "grouping" => either(Type::INT, Type::BIGINT),
        "upper" | "lower" | "trim" | "btrim" | "ltrim" | "rtrim" | "substring" | "substr" | "reverse" | "repeat"
        | "overlay" => {
            if first.is_text() {
                Type::TEXT
            } else {
                Unknown
            }
        }
        "concat" if dialect == DuckDb && arguments.iter().all(|value| matches!(value.ty, Native { .. } | Unknown)) => {
            Unknown
        }
        "string_agg" if matches!(first, Binary { .. }) => Unknown,
        "left"
        | "right"
        | "concat"
        | "concat_ws"
        | "replace"
        | "lpad"
        | "rpad"
        | "initcap"
        | "translate"
        | "split_part"
        | "md5"
        | "regexp_replace"
        | "to_char"
        | "strftime"
        | "format"
        | "printf"
        | "chr"
        | "string_agg"
        | "to_hex"
        | "monthname"
        | "dayname"
        | "array_to_string"
        | "json_extract_path_text"
        | "jsonb_extract_path_text"
        | "current_user"
        | "session_user"
        | "user"
        | "current_schema"
        | "current_catalog"
        | "current_role" => Type::TEXT,
        "encode" => either(Type::TEXT, Binary { length: None, fixed: false }),
        "sha256" => either(Binary { length: Some(32), fixed: false }, Type::TEXT),
        "bool_and" | "bool_or" | "every" | "starts_with" | "ends_with" | "contains" | "regexp_like" | "isfinite" => {
            Boolean
        }
        "now"
        | "current_timestamp"
        | "clock_timestamp"
        | "statement_timestamp"
        | "transaction_timestamp"
        | "to_timestamp" => TimestampTz { digits: 6 },
        "localtimestamp" | "make_timestamp" => Type::INSTANT,
        "localtime" | "make_time" => Time { digits: 6 },
        "current_date" | "today" | "make_date" | "to_date" | "last_day" => Date,
        "age" | "make_interval" => Interval,
        "to_number" => Numeric,
        "gen_random_uuid" | "uuid" => Uuid,
        "to_json" | "json_build_object" | "json_agg" | "row_to_json" | "json_object" => Json,
        "to_jsonb" | "jsonb_build_object" | "jsonb_agg" => Jsonb,
        "year" | "month" | "day" | "quarter" | "week" | "hour" | "minute" | "second" | "dayofweek" | "dayofyear"
        | "isodow" | "date_diff" | "datediff" | "date_sub" | "datesub"
            if dialect == DuckDb =>
        {
            Type::BIGINT
        }
        "extract" | "date_part" | "datepart" => match (argument(0).text().map(str::to_lowercase).as_deref(), dialect) {
            (_, Postgres) if name != "extract" => Double,
            (Some("year" | "quarter" | "month" | "week" | "day" | "dow" | "isodow" | "doy" | "hour" | "minute"), _) => {
                either(Decimal { precision: 10, scale: 0 }, Type::BIGINT)
            }
            (_, Postgres) => Numeric,
            (Some("epoch" | "julian"), _) => Double,
            (Some("second" | "millisecond" | "microsecond" | "isoyear" | "century" | "decade"), _) => Type::BIGINT,
            _ => Unknown,
        },
        "date_trunc" | "datetrunc" => match argument(1).ty {
            Date => either(TimestampTz { digits: 6 }, Type::INSTANT),
            Timestamp { .. } => Type::INSTANT,
            TimestampTz { .. } => TimestampTz { digits: 6 },
            _ => Unknown,
        },
        _ => Unknown,
    }
}
