//! Aggregates, windows and sort orders.

use sqlparser::ast::{
    self, DuplicateTreatment, FunctionArguments, OrderByExpr, OrderBySort, WindowFrameBound, WindowFrameUnits,
    WindowType,
};

use super::convert::Mode;
use super::functions::Call;
use super::sql::{Binding, Sql, atom, commas};
use super::{Operand, Translator};
use crate::model::Type::{self, *};
use crate::spec::Engine::{self, DuckDb, Postgres, SqlServer, Trino};

/// A function of several rows. A name in it is the same on every engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aggregate {
    Count,
    Sum,
    Average,
    Extreme(&'static str),
    Rank(&'static str),
    OtherRow(&'static str),
}

fn puts_nulls_first(engine: Engine, descending: bool) -> bool {
    match engine {
        SqlServer => !descending,
        Postgres => descending,
        DuckDb | Trino => false,
    }
}

impl Translator<'_> {
    pub(super) fn aggregate(&mut self, aggregate: Aggregate, written: &ast::Function, call: &Call) -> Sql {
        let name = self.text.slice(call.place.clone());
        let mut operands: Vec<_> = call.arguments.iter().map(|argument| self.operand(argument)).collect();
        if let Some(filter) = &written.filter {
            let kept = operands.pop().unwrap_or(Operand { sql: atom!("1"), typed: Type::INT.into() });
            operands.push(Operand {
                sql: atom!("CASE WHEN {} THEN {} END", self.condition(filter), kept.sql),
                typed: kept.typed.ty.into(),
            });
        }
        let is_distinct = matches!(&written.args, FunctionArguments::List(list) if list.duplicate_treatment == Some(DuplicateTreatment::Distinct));
        let needs_order = matches!(aggregate, Aggregate::Rank(_) | Aggregate::OtherRow(_));
        let over = match &written.over {
            Some(WindowType::WindowSpec(window)) if !is_distinct => self.window(window, needs_order),
            None if !needs_order => Some(String::new()),
            _ => None,
        };
        let Some(over) = over else { return self.refuse(call.place.clone(), format!("`{name}` with this window")) };
        let of = |name: &str, argument: &Sql| {
            atom!("{name}({}{argument}){over}", if is_distinct { "DISTINCT " } else { "" })
        };
        self.of_rows(aggregate, &operands, call.result, &of).unwrap_or_else(|| {
            self.refuse_types(call.place.clone(), &format!("`{name}`"), &operands.iter().collect::<Vec<_>>())
        })
    }

    fn of_rows(
        &self,
        aggregate: Aggregate,
        operands: &[Operand],
        result: &Type,
        of: &dyn Fn(&str, &Sql) -> Sql,
    ) -> Option<Sql> {
        let count = |counted: &Sql| Operand {
            sql: of(if self.to == SqlServer { "COUNT_BIG" } else { "COUNT" }, counted),
            typed: Type::BIGINT.into(),
        };
        // SQL Server adds integers up in their own type.
        let sum = |value: &Operand| match (value.ty(), self.to) {
            (Integer { .. }, SqlServer) => of("SUM", &self.cast(&value.sql, &Decimal { precision: 38, scale: 0 })),
            (Real, _) => of("SUM", &self.cast(&value.sql, &Double)),
            _ => of("SUM", &value.sql),
        };
        Some(match (aggregate, operands) {
            (Aggregate::Count, []) => count(&atom!("*")).sql,
            (Aggregate::Count, [value]) => count(&value.sql).sql,
            (Aggregate::Sum | Aggregate::Average, [value]) if !value.ty().is_numeric() => return None,
            (Aggregate::Sum, [value]) if matches!(value.ty(), Integer { .. } | Real) => self.cast(&sum(value), result),
            (Aggregate::Sum, [value]) => sum(value),
            (Aggregate::Average, [value]) => match result {
                Double => of("AVG", &self.cast(&value.sql, result)),
                Integer { .. } => self.cast(&sum(value), &Type::BIGINT).infix(
                    self.integer_division(),
                    Binding::Product,
                    &count(&value.sql).sql,
                ),
                _ => {
                    self.quotient(&Operand { sql: sum(value), typed: value.typed.clone() }, &count(&value.sql), result)?
                }
            },
            (Aggregate::Extreme(name), [value])
                if value.ty().is_numeric() || value.ty().is_temporal() || matches!(value.ty(), Text { .. }) =>
            {
                of(name, &value.sql)
            }
            (Aggregate::Rank(name), []) => of(name, &atom!("")),
            (Aggregate::Rank(name), [buckets]) => of(name, &self.as_count(buckets)?),
            (Aggregate::OtherRow(name), [value, rest @ ..]) => {
                let mut arguments = vec![self.converted(value, result, Mode::Implicit)?];
                if let [offset, ..] = rest {
                    arguments.push(self.as_count(offset)?);
                }
                if let [_, default] = rest {
                    arguments[0] = self.converted(value, result, Mode::Cast)?;
                    arguments.push(self.converted(default, result, Mode::Cast)?);
                }
                of(name, &atom!("{}", commas(arguments)))
            }
            _ => return None,
        })
    }

    fn window(&mut self, window: &ast::WindowSpec, needs_order: bool) -> Option<String> {
        let mut clauses = Vec::new();
        if !window.partition_by.is_empty() {
            clauses
                .push(format!("PARTITION BY {}", commas(window.partition_by.iter().map(|key| self.operand(key).sql))));
        }
        // A constant sorts nothing, and the engines disagree on whether it may stand here.
        let keys = window.order_by.iter().filter(|key| self.facts.type_of(&key.expr).literal.is_none());
        let keys: Vec<_> = keys
            .collect::<Vec<_>>()
            .into_iter()
            .map(|key| {
                let value = self.operand(&key.expr);
                self.sort_key(key, &value, &value.sql)
            })
            .collect();
        if !keys.is_empty() {
            clauses.push(format!("ORDER BY {}", commas(keys)));
        } else if self.to == SqlServer && (needs_order || window.window_frame.is_some()) {
            clauses.push("ORDER BY (SELECT NULL)".into());
        } else if self.to == Trino && needs_order {
            clauses.push("ORDER BY 0".into());
        }
        if let Some(frame) = &window.window_frame {
            let is_portable = |bound: &WindowFrameBound| match bound {
                WindowFrameBound::Preceding(Some(rows)) | WindowFrameBound::Following(Some(rows)) => {
                    frame.units == WindowFrameUnits::Rows
                        && matches!(**rows, ast::Expr::Value(_))
                        && self.facts.type_of(rows).integer().is_some()
                }
                _ => frame.units != WindowFrameUnits::Groups,
            };
            let (start, end) = (&frame.start_bound, frame.end_bound.as_ref().unwrap_or(&WindowFrameBound::CurrentRow));
            clauses.push(
                (is_portable(start) && is_portable(end))
                    .then(|| format!("{} BETWEEN {start} AND {end}", frame.units))?,
            );
        }
        window.window_name.is_none().then(|| format!(" OVER ({})", clauses.join(" ")))
    }

    /// One key of an `ORDER BY`, with NULL where its own dialect puts it. `named` is how the clause refers to `value`.
    pub(super) fn sort_key(&mut self, key: &OrderByExpr, value: &Operand, named: &Sql) -> String {
        if !self.sorts_alike(value.ty()) || matches!(key.options.sort, Some(OrderBySort::Using(_))) {
            return self.refuse_types(self.place(&key.expr), "sorting", &[value]).text;
        }
        let descending = matches!(key.options.sort, Some(OrderBySort::Desc));
        let nulls_first = key.options.nulls_first.unwrap_or(puts_nulls_first(self.from, descending));
        let key = format!("{named}{}", if descending { " DESC" } else { "" });
        match (self.to, nulls_first) {
            _ if nulls_first == puts_nulls_first(self.to, descending) => key,
            (SqlServer, _) => format!(
                "CASE WHEN {} IS NULL THEN {} ELSE {} END, {key}",
                value.sql.side(),
                u8::from(!nulls_first),
                u8::from(nulls_first)
            ),
            (_, true) => format!("{key} NULLS FIRST"),
            (_, false) => format!("{key} NULLS LAST"),
        }
    }
}
