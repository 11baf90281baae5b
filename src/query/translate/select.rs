//! Queries: CTEs, set operations and the clauses of a `SELECT`.

use sqlparser::ast::{self, Distinct, Expr, GroupByExpr, SelectItem, SetExpr, SetOperator, SetQuantifier, TopQuantity};

use super::clauses::Limit;
use super::convert::Mode;
use super::sql::{Sql, atom, block, clause, commas, hanging};
use super::{Operand, Translator};
use crate::model::{Select, Type};
use crate::query::resolve::Slot;
use crate::query::respell::{Named, StarColumn, qualified};
use crate::query::text::bytes;
use crate::spec::Engine::{SqlServer, Trino};

/// The types that a query's columns must have, because of what it is united with or goes into.
#[derive(Clone, Copy)]
struct Wanted<'w> {
    columns: &'w [Slot],
    /// The parts of a recursive CTE must agree to the letter.
    exactly: bool,
}

impl Translator<'_> {
    pub fn view(&mut self, query: &ast::Query) -> Select {
        let with = self.with(query);
        let body = self.body(query, Wanted { columns: &[], exactly: false });
        if matches!(*query.body, SetExpr::Values(_)) {
            self.refuse_word(0, &["VALUES"]);
        }
        Select { with, body }
    }

    /// A query inside something else.
    pub(super) fn query(&mut self, query: &ast::Query, columns: &[Slot]) -> String {
        self.nested(query, Wanted { columns, exactly: false })
    }

    fn nested(&mut self, query: &ast::Query, wanted: Wanted) -> String {
        if let Some(with) = query.with.as_ref().filter(|_| self.to == SqlServer) {
            self.refuse(bytes(with.with_token.0.span), "`WITH` inside another query");
        }
        self.with(query) + &self.body(query, wanted)
    }

    /// The `WITH` clause and the query, apart.
    pub(super) fn outermost(&mut self, query: &ast::Query, columns: &[Slot]) -> (String, String) {
        (self.with(query), self.body(query, Wanted { columns, exactly: false }))
    }

    fn with(&mut self, query: &ast::Query) -> String {
        let Some(with) = &query.with else { return String::new() };
        let (mut ctes, mut recurs) = (Vec::new(), false);
        for cte in &with.cte_tables {
            let name = bytes(cte.alias.name.span);
            let exactly = self.facts.recursive.contains(&name.start);
            recurs |= exactly;
            if exactly
                && self.to == SqlServer
                && !matches!(*cte.query.body, SetExpr::SetOperation { set_quantifier: SetQuantifier::All, .. })
            {
                self.refuse(name, "a recursive CTE without `UNION ALL`");
            }
            // Trino unrolls it, and by default gives up after 10 levels.
            if exactly && self.to == Trino {
                self.refuse(bytes(cte.alias.name.span), "a recursive CTE");
            }
            if matches!(*cte.query.body, SetExpr::Values(_)) && self.to == SqlServer {
                self.refuse_word(bytes(cte.alias.name.span).end, &["VALUES"]);
            }
            let columns = if exactly { self.facts.columns_of(&*cte.query.body) } else { &[] };
            let body = block(&self.nested(&cte.query, Wanted { columns, exactly }));
            ctes.push(format!(
                "{}{} AS {body}",
                self.name(&cte.alias.name),
                self.column_list(Some(&cte.alias), &cte.query.body)
            ));
        }
        format!("WITH {}{}\n", if recurs && self.to != SqlServer { "RECURSIVE " } else { "" }, ctes.join(",\n"))
    }

    fn body(&mut self, query: &ast::Query, wanted: Wanted) -> String {
        if query.for_clause.is_some() || !query.locks.is_empty() || !query.pipe_operators.is_empty() {
            self.refuse_word(self.place(&*query.body).start, &["FOR"]);
        }
        let Some(limit) = self.limit(query) else {
            return self.refuse_word(self.place(&*query.body).start, &["LIMIT", "OFFSET", "FETCH"]).text;
        };
        // The order of a view or a subquery means nothing unless it chooses rows.
        match &*query.body {
            SetExpr::Select(select) => self.select(select, &query.body, query.order_by.as_ref(), limit, wanted),
            body if limit.skip.is_none() && limit.keep.is_none() => self.set(body, wanted),
            body => {
                self.refuse(
                    self.word_after(self.place(body).start, &["LIMIT", "OFFSET", "FETCH"]),
                    "a limit on several queries at once",
                )
                .text
            }
        }
    }

    fn set(&mut self, body: &SetExpr, wanted: Wanted) -> String {
        match body {
            SetExpr::Select(select) if select.top.is_some() => {
                block(&self.select(select, body, None, Limit::default(), wanted))
            }
            SetExpr::Select(select) => self.select(select, body, None, Limit::default(), wanted),
            SetExpr::Query(query)
                if self.to == SqlServer
                    && query.order_by.is_some()
                    && (query.limit_clause.is_some() || query.fetch.is_some()) =>
            {
                format!("SELECT * FROM {} AS [limited]", block(&self.nested(query, wanted)))
            }
            SetExpr::Query(query) => block(&self.nested(query, wanted)),
            SetExpr::SetOperation { left, op, set_quantifier, right } => {
                let all = match set_quantifier {
                    SetQuantifier::None | SetQuantifier::Distinct => Some(""),
                    SetQuantifier::All => (*op == SetOperator::Union || self.to != SqlServer).then_some(" ALL"),
                    _ => None,
                };
                let wanted = if wanted.columns.is_empty() {
                    Wanted { columns: self.facts.columns_of(body), ..wanted }
                } else {
                    wanted
                };
                let (first, second) = (self.set(left, wanted), self.set(right, wanted));
                match all {
                    Some(all) => format!("{first}\n{op}{all}\n{second}"),
                    None => {
                        self.refuse(self.word_before(&**right, &[&op.to_string()]), format!("`{op} {set_quantifier}`"))
                            .text
                    }
                }
            }
            SetExpr::Values(values) => {
                let wanted = if wanted.columns.is_empty() {
                    Wanted { columns: self.facts.columns_of(body), ..wanted }
                } else {
                    wanted
                };
                let mut rows = Vec::new();
                for row in &values.rows {
                    let values: Vec<_> = row.content.iter().map(|value| self.operand(value)).collect();
                    rows.push(format!("({})", commas(self.fitted(&values, wanted, bytes(row.opening_token.0.span)))));
                }
                clause("VALUES", &rows, ",")
            }
            _ => self.refuse(self.place(body), "this kind of query").text,
        }
    }

    fn fitted(&mut self, values: &[Operand], wanted: Wanted, place: std::ops::Range<usize>) -> Vec<Sql> {
        let fit = |(index, value): (usize, &Operand)| {
            let ty = wanted.columns.get(index).map_or(value.ty(), |column| &column.typed.ty);
            if *ty == *value.ty() && !wanted.exactly && !value.typed.is_null() {
                return value.sql.clone();
            }
            // PostgreSQL settles the type of a bare NULL before it has seen every query of a union.
            let sql = self.convert(
                value.clone(),
                ty,
                if value.typed.is_null() { Mode::Cast } else { Mode::Implicit },
                || place.clone(),
            );
            match ty {
                Type::Text { .. } if wanted.exactly => self.cast(&sql, &Type::TEXT),
                Type::Decimal { .. } | Type::Integer { .. } | Type::Numeric if wanted.exactly => self.cast(&sql, ty),
                _ if wanted.exactly && ty.is_temporal() => self.cast(&sql, ty),
                _ => sql,
            }
        };
        values.iter().enumerate().map(fit).collect()
    }

    fn select(
        &mut self,
        select: &ast::Select,
        body: &SetExpr,
        order: Option<&ast::OrderBy>,
        mut limit: Limit,
        wanted: Wanted,
    ) -> String {
        let start = bytes(select.select_token.0.span);
        let from = self.tables(&select.from);
        self.refuse_extras(select);
        if let Some(top) = &select.top {
            let rows = match &top.quantity {
                Some(TopQuantity::Constant(rows)) => Some(i128::from(*rows)),
                Some(TopQuantity::Expr(rows)) => self.facts.type_of(rows).integer(),
                None => None,
            };
            match (rows, top.percent, top.with_ties) {
                (Some(100), true, _) => {}
                (Some(rows), false, false) => limit.keep = Some(rows),
                _ => drop(self.refuse(self.word_after(start.start, &["TOP"]), "this form of `TOP`")),
            }
        }
        let columns = self.facts.columns_of(body);
        let values = self.projection(select, columns);
        let items =
            self.fitted(&values, wanted, start.clone()).into_iter().enumerate().map(|(index, sql)| {
                match columns.get(index).and_then(|column| column.name.as_ref()).map(|name| self.naming.quote(name)) {
                    Some(name)
                        if sql.text != name
                            && !(sql.text.ends_with(&format!(".{name}"))
                                && sql.binding == super::sql::Binding::Atom) =>
                    {
                        format!("{sql} AS {name}")
                    }
                    _ => sql.text,
                }
            });
        let is_distinct = matches!(select.distinct, Some(Distinct::Distinct));
        let top =
            limit.keep.filter(|_| self.to == SqlServer && limit.skip.is_none()).map(|rows| format!(" TOP ({rows})"));
        let head = format!("SELECT{}{}", if is_distinct { " DISTINCT" } else { "" }, top.unwrap_or_default());
        let mut lines = vec![clause(&head, &items.collect::<Vec<_>>(), ",")];
        lines.extend((!select.from.is_empty()).then(|| format!("FROM {from}")));
        lines.extend(self.filter("WHERE", select.selection.as_ref()));
        match &select.group_by {
            GroupByExpr::Expressions(keys, _) if keys.is_empty() => {}
            GroupByExpr::Expressions(keys, modifiers) if modifiers.is_empty() => {
                let keys: Vec<_> = keys.iter().map(|key| self.group_key(key, &values, columns)).collect();
                lines.push(clause("GROUP BY", &keys, ","));
            }
            _ => drop(self.refuse(self.word_after(start.start, &["GROUP"]), "this form of `GROUP BY`")),
        }
        lines.extend(self.filter("HAVING", select.having.as_ref()));
        if limit.skip.is_some() || limit.keep.is_some() {
            lines.extend(order.map(|order| self.order(order, &values, columns, is_distinct, start.start)));
            lines.extend(self.limit_clause(&limit, order.is_some()));
        }
        lines.join("\n")
    }

    fn refuse_extras(&mut self, select: &ast::Select) {
        let extras = [
            (matches!(select.distinct, Some(Distinct::On(_))), "DISTINCT", "`DISTINCT ON`"),
            (select.into.is_some(), "INTO", "`SELECT INTO`"),
            (select.qualify.is_some(), "QUALIFY", "`QUALIFY`"),
            (
                select.exclude.is_some() || !select.lateral_views.is_empty() || !select.connect_by.is_empty(),
                "SELECT",
                "this form of `SELECT`",
            ),
        ];
        for (_, word, what) in extras.into_iter().filter(|(is_there, ..)| *is_there) {
            self.refuse(self.word_after(bytes(select.select_token.0.span).start, &[word]), what);
        }
    }

    pub(super) fn filter(&mut self, keyword: &str, condition: Option<&Expr>) -> Option<String> {
        condition.map(|condition| format!("{keyword} {}", hanging(&self.condition(condition).text)))
    }

    fn projection(&mut self, select: &ast::Select, columns: &[Slot]) -> Vec<Operand> {
        let mut values = Vec::new();
        let start = bytes(select.select_token.0.span);
        if select.projection.is_empty() {
            self.star(start, columns, &mut values);
        }
        for item in &select.projection {
            match item {
                SelectItem::ExprWithAlias { alias, .. }
                    if alias.value.starts_with('@') && alias.quote_style.is_none() =>
                {
                    drop(self.refuse(bytes(alias.span), "setting a variable"))
                }
                SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } => {
                    values.push(self.operand(expr))
                }
                SelectItem::Wildcard(options)
                    if self.text.is(self.text.index(start_of(select)).wrapping_sub(2), &["EXISTS"])
                        && options.opt_replace.is_none() =>
                {
                    return vec![Operand { sql: atom!("1"), typed: Type::INT.into() }];
                }
                other => self.star(self.place(other), columns, &mut values),
            }
        }
        values
    }

    fn star(&mut self, place: std::ops::Range<usize>, columns: &[Slot], values: &mut Vec<Operand>) {
        let covered = match self.facts.names.get(&place.start) {
            Some((_, Named::Star(covered) | Named::BareFrom(covered))) => covered,
            _ if self.refusals.is_empty() => return drop(self.refuse(place, "this `*`")),
            _ => return,
        };
        for column in covered {
            let sql = match column {
                StarColumn::Column { qualifier, name } => atom!("{}", qualified(self.naming, qualifier.as_ref(), name)),
                StarColumn::Written(item) => self.refuse(item.clone(), "changing a column of `*`"),
            };
            let typed = columns.get(values.len()).map_or(Type::Unknown.into(), |column| column.typed.clone());
            values.push(Operand { sql, typed });
        }
    }
}

fn start_of(select: &ast::Select) -> usize {
    bytes(select.select_token.0.span).start
}
