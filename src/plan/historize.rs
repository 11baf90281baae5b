//! The load of a history table.

use super::changes::{Change, Changes, differ};
use super::delivery::{Delivery, Key, by_name};
use super::load::{LOAD_TIME, OUTCOME, ROWS_CLOSED, ROWS_INSERTED, ROWS_UPDATED, wrote_rows};
use super::{Action, Expr, Field, Relation, Source, Step, Table, Variable};
use crate::model::{Historization, HistoryColumns};
use crate::spec::{EmptySource, MissingRecords, Scd};

const SOURCE_ROWS: Variable = Variable::count("source_rows");
const NEW_KEYS: Variable = Variable::count("new_keys");
const MISSING_KEYS: Variable = Variable::count("missing_keys");

pub fn steps(
    delivery: &Delivery,
    table: &Table,
    history: &Historization,
    _registry: super::registry::Registry,
) -> Vec<Step> {
    let own = &history.history_columns;
    let values = table.fields_named(delivery.source.columns.iter().map(|column| &column.name));
    let load = Historize {
        delivery,
        table,
        history,
        own,
        key: Key(table.fields_named(&history.key)),
        changes: Changes::new([table.fields_named([&own.surrogate_key]), values.clone()].concat()),
        values,
    };
    let mut steps = match history.missing_records {
        MissingRecords::Close if delivery.is_plain_table() => load.compare_in_place(),
        _ => load.compare_a_copy(),
    };
    steps.push(load.refuse_going_back());
    steps.extend(load.restore_kept_values());
    steps.extend(load.overwrite());
    steps.extend(load.close());
    steps.push(load.insert());
    steps
}

struct Historize<'a> {
    delivery: &'a Delivery<'a>,
    table: &'a Table,
    history: &'a Historization,
    own: &'a HistoryColumns,
    key: Key,
    /// The source's columns, as they are stored.
    values: Vec<Field>,
    changes: Changes,
}

impl Historize<'_> {
    /// The fast way, for a whole table: no copy of it is made and none of its keys are grouped.
    fn compare_in_place(&self) -> Vec<Step> {
        let (changes, rows) = (&self.changes, &self.changes.rows);
        let source = Relation::Steady(self.delivery.source.name.clone()).alias("src");
        let (stage, source_rows) = changes.stage_counting(&self.judge(&source), &source, self.closes_all_if_empty());
        let new = || changes.are(&[Change::New]);
        let counts = [
            (SOURCE_ROWS, source_rows),
            (NEW_KEYS, changes.count(&[Change::New])),
            (MISSING_KEYS, changes.count(&[Change::Missing])),
        ];
        let mut steps = vec![stage, self.tally(counts)];
        steps.extend(self.handle_empty_source());

        // A key with a NULL matches nothing, so it is among the new ones.
        let null_key = rows.rows_where(Expr::All(vec![new(), self.key.has_null(rows)])).exists();
        steps.push(self.delivery.refuse_null_key(&self.key, null_key));

        let stored = self.stored("cur");
        let current_rows = stored.count().filter(self.is_current(&stored)).scalar();
        let matched_twice = SOURCE_ROWS.value().op("-", NEW_KEYS).op(">", current_rows.op("-", MISSING_KEYS));
        let duplicate = Expr::Any(vec![matched_twice, self.key.repeated(rows).filter(new()).exists()]);
        let mut refusal = self.delivery.refuse_duplicate_key(&self.key, duplicate, &self.delivery.origin());
        refusal.why += "\nIf a stored one came twice, more source rows than current versions found a match.";
        steps.push(refusal);
        steps
    }

    fn compare_a_copy(&self) -> Vec<Step> {
        let source = self.delivery.copied();
        let count = Action::set([(SOURCE_ROWS, source.count().scalar())]).also();
        let mut steps = vec![self.delivery.copy(self.delivery.select()), count];
        steps.extend(self.handle_empty_source());
        steps.extend(self.delivery.check_key(&self.key, &source));
        steps.push(self.changes.stage(&self.judge(&source)));
        if self.closes_missing() && self.history.empty_source == EmptySource::StopWithoutError {
            let forget = Action::Delete { target: self.changes.rows.clone(), filter: SOURCE_ROWS.value().equals(0) };
            steps.push(forget.because("A skipped load closes nothing."));
        }
        steps.push(self.tally([]));
        steps
    }

    /// Each delivered key and each current version, with what becomes of it and the values that it is to have.
    fn judge(&self, source: &Source) -> Source {
        let stored = self.stored("cur");
        let names = [&self.own.surrogate_key].into_iter().chain(self.values.iter().map(|field| &field.name));
        let current = stored.select_columns(names).filter(self.is_current(&stored)).alias("cur");
        let is_new = current.column(&self.own.surrogate_key).null();

        let mut cases = vec![(is_new.clone(), Some(Change::New))];
        if self.closes_missing() {
            cases.push((self.key.has_null(source), Some(Change::Missing)));
        }
        for (scd, change) in [(Scd::Version, Change::Changed), (Scd::Overwrite, Change::Updated)] {
            let fields = self.with_policy(scd);
            if !fields.is_empty() {
                cases.push((differ(&fields, source, &current), Some(change)));
            }
        }
        let join = if self.closes_missing() { "FULL JOIN" } else { "LEFT JOIN" };
        let joined = source.select([]).join(join, &current, self.key.matches(source, &current));
        let kept = self.with_policy(Scd::Keep);
        self.changes.judge(joined, cases, |Field { name, .. }| {
            if *name == self.own.surrogate_key {
                current.column(name)
            } else if kept.iter().any(|field| field.name == *name) {
                Expr::either(is_new.clone(), source.column(name), current.column(name))
            } else {
                source.column(name)
            }
        })
    }

    fn tally(&self, more: impl IntoIterator<Item = (Variable, Expr)>) -> Step {
        let written = [
            (ROWS_INSERTED, self.changes.count(&[Change::New, Change::Changed])),
            (ROWS_UPDATED, self.changes.count(&[Change::Updated])),
            (ROWS_CLOSED, self.changes.count(&[Change::Changed, Change::Missing])),
        ];
        self.changes.tally(more.into_iter().chain(written).collect())
    }

    fn handle_empty_source(&self) -> Option<Step> {
        let is_empty = SOURCE_ROWS.value().equals(0);
        match self.history.empty_source {
            EmptySource::StopWithError => {
                let source = &self.delivery.source.name;
                let cause = format!("the source {source} is empty. If that is normal, set empty_source.");
                Some(self.delivery.refuse(is_empty, cause, []).because("An empty source is a failed delivery."))
            }
            EmptySource::StopWithoutError => {
                let outcome = Expr::either(is_empty, "skipped".into(), OUTCOME.into());
                Some(Action::set([(OUTCOME, outcome)]).because("An empty source skips the load."))
            }
            EmptySource::Continue => None,
        }
    }

    fn refuse_going_back(&self) -> Step {
        let stored = self.stored("ver");
        let not_before = |column| stored.column(column).op(">=", LOAD_TIME);
        // A closed version starts before it ends, so only the current ones' starts need a look.
        let started = Expr::All(vec![self.is_current(&stored), not_before(&self.own.valid_from)]);
        let ended = Expr::All(vec![self.is_closed(&stored), not_before(&self.own.valid_to)]);
        let overtaken = Expr::Any(vec![stored.rows_where(started).exists(), stored.rows_where(ended).exists()]);
        let details = [LOAD_TIME.value().as_text(&LOAD_TIME.ty), " is not later than the last stored change.".into()];
        self.delivery
            .refuse(Expr::All(vec![wrote_rows(), overtaken]), "the load time ".into(), details)
            .because("Time never runs backwards. A retry that has nothing to write passes.")
    }

    fn restore_kept_values(&self) -> Option<Step> {
        let kept = Some(self.with_policy(Scd::Keep)).filter(|kept| !kept.is_empty())?;
        let (rows, last, later) = (&self.changes.rows, self.stored("prior"), self.stored("later"));
        let is_later = later.column(&self.own.valid_to).op(">", last.column(&self.own.valid_to));
        let later_version =
            later.rows_where(Expr::All(vec![self.key.matches(&last, &later), self.is_closed(&later), is_later]));
        let filter = Expr::All(vec![
            self.changes.are(&[Change::New]),
            self.key.matches(rows, &last),
            self.is_closed(&last),
            later_version.absent(),
        ]);
        let update = Action::Update { target: rows.clone(), set: by_name(&kept, &last), from: Some(last), filter };
        Some(update.because("A key that returns takes its SCD 0 values from its last version."))
    }

    fn overwrite(&self) -> Option<Step> {
        let set = by_name(&self.with_policy(Scd::Overwrite), &self.changes.rows);
        (!set.is_empty()).then(|| {
            self.update(&[Change::Updated], set).because("Where only SCD 1 columns differ, overwrite them in place.")
        })
    }

    fn close(&self) -> Option<Step> {
        let (changes, why): (&[Change], _) = match (!self.with_policy(Scd::Version).is_empty(), self.closes_missing()) {
            (true, true) => (&[Change::Changed, Change::Missing], "End the versions that changed or went missing."),
            (true, false) => (&[Change::Changed], "End the versions that changed. A missing key stays current."),
            (false, true) => (&[Change::Missing], "End the versions that went missing."),
            (false, false) => return None,
        };
        Some(self.update(changes, vec![(self.own.valid_to.clone(), LOAD_TIME.into())]).because(why))
    }

    fn insert(&self) -> Step {
        let rows = &self.changes.rows;
        let validity =
            vec![(self.own.valid_from.clone(), LOAD_TIME.into()), (self.own.valid_to.clone(), Expr::OpenEnd)];
        let starting = rows.rows_where(self.changes.are(&[Change::New, Change::Changed]));
        Action::insert(self.target(), [validity, by_name(&self.values, rows)].concat(), starting)
            .because("Start the new versions.")
    }

    fn update(&self, changes: &[Change], set: Vec<super::Assignment>) -> Action {
        let (target, rows) = (self.target().alias("cur"), &self.changes.rows);
        let same_version = target.column(&self.own.surrogate_key).equals(rows.column(&self.own.surrogate_key));
        let filter = Expr::All(vec![same_version, self.changes.are(changes)]);
        Action::Update { target, set, from: Some(rows.clone()), filter }
    }

    fn closes_missing(&self) -> bool {
        self.history.missing_records == MissingRecords::Close
    }

    fn closes_all_if_empty(&self) -> bool {
        self.history.empty_source == EmptySource::Continue
    }

    fn with_policy(&self, wanted: Scd) -> Vec<Field> {
        self.table.fields_named(self.history.policies.iter().filter(|(_, scd)| *scd == wanted).map(|(name, _)| name))
    }

    fn stored(&self, alias: &'static str) -> Source {
        Relation::Stored(self.table.name.clone()).alias(alias)
    }

    fn target(&self) -> Relation {
        Relation::Target(self.table.name.clone())
    }

    fn is_current(&self, version: &Source) -> Expr {
        version.column(&self.own.valid_to).equals(Expr::OpenEnd)
    }

    fn is_closed(&self, version: &Source) -> Expr {
        version.column(&self.own.valid_to).op("<", Expr::OpenEnd)
    }
}
