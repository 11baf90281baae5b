//! The types of operators.

use sqlparser::ast::BinaryOperator as Op;

use super::{Typed, instant_digits, varchar};
use crate::model::Type::{self, *};
use crate::spec::Engine::{self, DuckDb, Postgres, SqlServer, Trino};

pub fn binary(left: &Typed, op: &Op, right: &Typed, dialect: Engine) -> Type {
    match op {
        Op::Eq | Op::NotEq | Op::Lt | Op::LtEq | Op::Gt | Op::GtEq | Op::And | Op::Or => Boolean,
        _ if dialect == Trino => Unknown,
        Op::PGRegexMatch | Op::PGRegexIMatch | Op::PGRegexNotMatch | Op::PGRegexNotIMatch => Boolean,
        Op::PGLikeMatch | Op::PGILikeMatch | Op::PGNotLikeMatch | Op::PGNotILikeMatch | Op::PGStartsWith => Boolean,
        Op::AtArrow | Op::ArrowAt | Op::Question | Op::QuestionAnd | Op::QuestionPipe => Boolean,
        Op::LongArrow | Op::HashLongArrow if matches!(left.ty, Json | Jsonb) => Type::TEXT,
        Op::Arrow | Op::HashArrow if matches!(left.ty, Json | Jsonb) => left.ty.clone(),
        Op::StringConcat => {
            let is_scalar =
                |ty: &Type| ty.is_text() || ty.is_numeric() || ty.is_temporal() || matches!(ty, Boolean | Uuid);
            if is_scalar(&left.ty) && is_scalar(&right.ty) { Type::TEXT } else { Unknown }
        }
        Op::Plus | Op::Minus | Op::Multiply | Op::Divide | Op::Modulo | Op::DuckIntegerDivide => {
            let adapts = |value: &Typed| value.is_null() || value.ty.is_text() && dialect == SqlServer;
            match (left, right) {
                (a, b)
                    if dialect == SqlServer
                        && *op == Op::Plus
                        && [a, b].iter().all(|v| adapts(v))
                        && (a.ty.is_text() || b.ty.is_text()) =>
                {
                    joined(a, b)
                }
                (a, b) | (b, a) if adapts(a) && b.ty.is_numeric() => {
                    numbers(&b.ty.clone().into(), op, &b.ty.clone().into(), dialect)
                }
                (a, b) | (b, a) if a.ty == Boolean && b.ty.is_numeric() && dialect == SqlServer => match b.ty {
                    Decimal { .. } if left.ty == Boolean => numbers(&ONE, op, right, dialect),
                    Decimal { .. } => numbers(left, op, &ONE, dialect),
                    _ => b.ty.clone(),
                },
                (a, b) if a.ty.is_numeric() && b.ty.is_numeric() => numbers(a, op, b, dialect),
                (a, b) => times(&a.ty, op, &b.ty, dialect),
            }
        }
        Op::BitwiseXor if dialect != SqlServer => power(&left.ty, &right.ty, dialect),
        Op::PGExp => power(&left.ty, &right.ty, dialect),
        Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor | Op::PGBitwiseXor => match (&left.ty, &right.ty) {
            (Integer { .. } | Boolean, Integer { .. } | Boolean) => super::common([left, right], dialect).ty,
            _ => Unknown,
        },
        _ => Unknown,
    }
}

const ONE: Typed = Typed { ty: Decimal { precision: 1, scale: 0 }, literal: None };

pub fn power(base: &Type, exponent: &Type, dialect: Engine) -> Type {
    let is_exact = |ty: &Type| matches!(ty, Decimal { .. } | Numeric);
    match (base, exponent) {
        (a, b) if !a.is_numeric() || !b.is_numeric() => Unknown,
        (Real | Double, _) | (_, Real | Double) => Double,
        (a, b) if dialect == Postgres && (is_exact(a) || is_exact(b)) => Numeric,
        _ => Double,
    }
}

/// SQL Server's `+` on text.
fn joined(left: &Typed, right: &Typed) -> Type {
    let part = |value: &Typed| match value.ty {
        Text { length, unicode, .. } => Some((length, unicode)),
        _ => value.is_null().then_some((Some(1), false)),
    };
    let Some(((a, u), (b, v))) = part(left).zip(part(right)) else { return Unknown };
    varchar(a.zip(b).map(|(a, b)| a.saturating_add(b)), u || v)
}

/// The precision and the scale that an exact number has beside a decimal.
pub fn digits(value: &Typed) -> Option<(u16, u16)> {
    match (&value.ty, value.integer()) {
        (Integer { .. }, Some(constant)) => Some((constant.unsigned_abs().checked_ilog10().unwrap_or(0) as u16 + 1, 0)),
        (Integer { bits: 8, .. }, _) => Some((3, 0)),
        (Integer { bits: 16, .. }, _) => Some((5, 0)),
        (Integer { bits: 32, .. }, _) => Some((10, 0)),
        (Integer { bits: 64, signed }, _) => Some((20 - u16::from(*signed), 0)),
        (Integer { .. }, _) => Some((38, 0)),
        (&Decimal { precision, scale }, _) => Some((precision, scale)),
        (Money, _) => Some((19, 4)),
        (SmallMoney, _) => Some((10, 4)),
        _ => None,
    }
}

/// The result for two numbers, unless a decimal decides it.
fn without_decimals(left: &Type, right: &Type, dialect: Engine) -> Option<Type> {
    Some(match (left, right) {
        (Double, _) | (_, Double) => Double,
        (Real, Real) => Real,
        (Real, _) | (_, Real) => {
            if dialect == Postgres {
                Double
            } else {
                Real
            }
        }
        (Numeric, _) | (_, Numeric) => {
            if dialect == Postgres {
                Numeric
            } else {
                Unknown
            }
        }
        (Decimal { .. }, _) | (_, Decimal { .. }) => return None,
        (Money, _) | (_, Money) => Money,
        (SmallMoney, _) | (_, SmallMoney) => SmallMoney,
        (&Integer { bits: a, signed: s }, &Integer { bits: b, signed: t }) if s == t => {
            Integer { bits: a.max(b), signed: s }
        }
        (&Integer { bits: a, signed: s }, &Integer { bits: b, signed: t }) => {
            let width = |bits: u8, signed| if signed { bits } else { bits.saturating_mul(2).min(128) };
            let bits = width(a, s).max(width(b, t));
            // DuckDB may go a size further than it must.
            Integer { bits: if dialect == DuckDb { bits.max(64) } else { bits }, signed: true }
        }
        _ => Unknown,
    })
}

pub fn common(left: &Typed, right: &Typed, dialect: Engine) -> Type {
    without_decimals(&left.ty, &right.ty, dialect).unwrap_or_else(|| {
        let Some(((p1, s1), (p2, s2))) = digits(left).zip(digits(right)) else { return Unknown };
        let (whole, scale) = ((p1 - s1).max(p2 - s2), s1.max(s2));
        decimal(
            whole + scale,
            if dialect == SqlServer { scale.min(38_u16.saturating_sub(whole)) } else { scale },
            dialect,
        )
    })
}

fn numbers(left: &Typed, op: &Op, right: &Typed, dialect: Engine) -> Type {
    let plain = without_decimals(&left.ty, &right.ty, dialect);
    match (op, dialect, &plain) {
        (Op::Divide, DuckDb, _) | (Op::DuckIntegerDivide, _, None) => return Double,
        (Op::Divide, Postgres, None) => return Numeric,
        _ => {}
    }
    plain.unwrap_or_else(|| {
        let Some(((p1, s1), (p2, s2))) = digits(left).zip(digits(right)) else { return Unknown };
        let (whole, scale) = match op {
            Op::Multiply => (p1 - s1 + p2 - s2 + u16::from(dialect == SqlServer), s1 + s2),
            Op::Divide => (p1 - s1 + s2, (s1 + p2 + 1).max(6)),
            // DuckDB falls back on floating point where the operands have no common decimal.
            Op::Modulo if dialect == DuckDb && (p1 - s1).max(p2 - s2) + s1.max(s2) > 38 => return Double,
            Op::Modulo => ((p1 - s1).min(p2 - s2), s1.max(s2)),
            _ => ((p1 - s1).max(p2 - s2) + 1, s1.max(s2)),
        };
        // Past 38 digits, SQL Server gives up some of those after the point.
        let kept = match op {
            _ if dialect != SqlServer || whole + scale <= 38 => scale,
            Op::Multiply | Op::Divide => scale.min(38_u16.saturating_sub(whole).max(6)),
            _ => scale.min(39_u16.saturating_sub(whole)),
        };
        decimal(whole + scale, kept, dialect)
    })
}

pub fn decimal(precision: u16, scale: u16, dialect: Engine) -> Type {
    match dialect {
        Postgres if precision > 1000 => Numeric,
        Postgres => Decimal { precision: precision.max(1), scale },
        _ if scale > 38 => Unknown,
        _ => Decimal { precision: precision.clamp(1, 38), scale },
    }
}

fn times(left: &Type, op: &Op, right: &Type, dialect: Engine) -> Type {
    let shifts = matches!(op, Op::Plus | Op::Minus);
    match (left, right) {
        (time @ (DateTime | SmallDateTime), days) | (days, time @ (DateTime | SmallDateTime))
            if shifts && (days.is_numeric() || days == time) =>
        {
            time.clone()
        }
        _ if dialect == SqlServer => Unknown,
        (Date, Integer { .. }) | (Integer { .. }, Date) if shifts => Date,
        (Date, Date) if *op == Op::Minus => {
            if dialect == Postgres {
                Type::INT
            } else {
                Type::BIGINT
            }
        }
        (Date, Time { .. }) | (Time { .. }, Date) if *op == Op::Plus => Type::INSTANT,
        (a, b) if *op == Op::Minus && instant_digits(a).and(instant_digits(b)).is_some() => Interval,
        (Interval, other) | (other, Interval) => match other {
            Date | Timestamp { .. } if shifts => Timestamp { digits: instant_digits(other).unwrap_or(6).max(6) },
            TimestampTz { .. } if shifts => TimestampTz { digits: 6 },
            Time { .. } if shifts => Time { digits: 6 },
            _ if *other == Interval || other.is_numeric() => Interval,
            _ => Unknown,
        },
        _ => Unknown,
    }
}
