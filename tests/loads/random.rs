//! Random series of deliveries, checked against the rules written in plain Rust.

use std::cell::RefCell;
use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::{Warehouse, on_each_engine};

on_each_engine!(snapshots_follow_the_rules, deltas_follow_the_rules);

type Text = Option<&'static str>;

#[derive(Clone, Debug)]
struct Row {
    id: Option<u8>,
    tracked: [Text; 2],
    overwritten: Text,
    fixed: Text,
}

#[derive(Clone, Debug)]
struct Version {
    row: Row,
    from: u32,
    to: Option<u32>,
}

/// The history after a load, and how many versions it inserted, updated and closed; or a word of its refusal.
fn reference(
    history: &[Version],
    delivery: &[Row],
    time: u32,
    close_missing: bool,
) -> Result<(Vec<Version>, [u32; 3]), &'static str> {
    let ids: BTreeSet<_> = delivery.iter().map(|row| row.id).collect();
    if ids.contains(&None) {
        return Err("NULL");
    }
    if ids.len() < delivery.len() {
        return Err("duplicate");
    }
    let mut next = history.to_vec();
    let [mut inserted, mut updated, mut closed] = [0; 3];
    for row in delivery {
        let mut row = row.clone();
        if let Some(last) = next.iter_mut().rfind(|version| version.row.id == row.id) {
            row.fixed = last.row.fixed;
            if last.to.is_none() && last.row.tracked == row.tracked {
                updated += u32::from(last.row.overwritten != row.overwritten);
                last.row = row;
                continue;
            }
            closed += u32::from(last.to.is_none());
            last.to.get_or_insert(time);
        }
        next.push(Version { row, from: time, to: None });
        inserted += 1;
    }
    for version in next.iter_mut().filter(|version| close_missing && version.to.is_none()) {
        if !ids.contains(&version.row.id) {
            version.to = Some(time);
            closed += 1;
        }
    }
    let counts = [inserted, updated, closed];
    if counts != [0; 3] && history.iter().any(|version| version.to.unwrap_or(version.from) >= time) {
        return Err("load time");
    }
    Ok((next, counts))
}

impl Row {
    fn values(&self, quote: &str, separator: &str) -> String {
        let texts = [self.tracked[0], self.tracked[1], self.overwritten, self.fixed];
        let texts = texts.map(|text| text.map(|text| format!("{quote}{text}{quote}")));
        let values = [self.id.map(|id| id.to_string())].into_iter().chain(texts);
        values.map(|value| value.unwrap_or("NULL".into())).collect::<Vec<_>>().join(separator)
    }
}

impl Version {
    fn line(&self) -> String {
        let to = self.to.map_or("open".into(), |to| format!("day {to}"));
        format!("{} | day {} | {to}", self.row.values("", " | "), self.from)
    }
}

fn row(id: Option<u8>) -> impl Strategy<Value = Row> {
    // Mostly one value, so that a row often changes in one column or in none.
    let rare = || prop::sample::select(&[None, Some("A"), Some("a "), Some("")][..]);
    let text = || prop_oneof![2 => Just(Some("a")), 1 => rare()];
    ([text(), text()], text(), text()).prop_map(move |(tracked, overwritten, fixed)| Row {
        id,
        tracked,
        overwritten,
        fixed,
    })
}

/// A step in days, now and then none or backward, and a delivery, now and then empty or with a bad key.
fn load() -> impl Strategy<Value = (i32, Vec<Row>)> {
    let rows: Vec<_> = (0..8).map(|id| prop::option::weighted(0.7, row(Some(id)))).collect();
    let stray = prop::option::weighted(0.15, prop::option::weighted(0.7, 0..8u8).prop_flat_map(row));
    let delivery = (rows, stray).prop_map(|(rows, stray)| rows.into_iter().flatten().chain(stray).collect());
    (prop_oneof![6 => 1..3, 1 => -1..1], prop_oneof![12 => delivery, 1 => Just(Vec::new())])
}

fn check(w: &mut Warehouse, loads: &[(i32, Vec<Row>)], close_missing: bool) -> Result<(), TestCaseError> {
    const COLUMNS: &str = "Id, Grade, Finish, Label, Origin, DAT_VON_HIST, DAT_BIS_HIST";
    w.db.execute("DELETE FROM STG.Part; DELETE FROM DWH.Merged; DELETE FROM DWH.Followed;");
    let (mut history, mut time) = (Vec::new(), 1u32);
    for (step, delivery) in loads {
        time = time.saturating_add_signed(*step).max(1);
        w.db.execute("DELETE FROM CFG.LOAD_LOG");
        let values: Vec<_> = delivery.iter().map(|row| format!("({})", row.values("'", ", "))).collect();
        match (w.try_load(time, &values.join(", ")), reference(&history, delivery, time, close_missing)) {
            (Ok(()), Ok((next, [inserted, updated, closed]))) => {
                let logged =
                    w.rows("CFG.LOAD_LOG WHERE target = 'STG.Part'", "rows_inserted, rows_updated, rows_closed");
                prop_assert_eq!(logged, [format!("{inserted} | {updated} | {closed}")]);
                history = next;
            }
            (Err(message), Err(cause)) => prop_assert!(message.contains(cause), "{cause:?} is not in: {message}"),
            (actual, expected) => prop_assert!(false, "day {time} gave {actual:?} instead of {expected:?}"),
        }
        let mut expected: Vec<_> = history.iter().map(Version::line).collect();
        expected.sort();
        for table in ["STG.Part", "DWH.Merged", "DWH.Followed"] {
            prop_assert_eq!(&w.rows(table, COLUMNS), &expected, "{} on day {}", table, time);
        }
    }
    Ok(())
}

fn follows_the_rules(w: &mut Warehouse, close_missing: bool, seed: u64) {
    let missing_records = if close_missing { "close" } else { "do_not_close" };
    w.deploy(&format!(
        "
        tables:
          IMP.Part:
            primary_key: Id
            columns: {{Id: int, Grade: varchar(2), Finish: varchar(2), Label: varchar(2), Origin: varchar(2)}}
        historizations:
          STG.Part:
            source: IMP.Part
            package: Stage
            columns: {{Label: {{scd: 1}}, Origin: {{scd: 0}}}}
            missing_records: {missing_records}
            empty_source: continue
        transformations:
          DWH.Part: {{primary_key: SATZ_ID, sql: SELECT * FROM STG.Part}}
        persistings:
          DWH.Merged: {{source: DWH.Part, package: Publish, type: merge}}
          DWH.Followed: {{source: DWH.Part, package: Publish, type: historical}}
        "
    ));
    let config = Config {
        cases: 5,
        max_shrink_iters: 40,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        ..Config::default()
    };
    let w = RefCell::new(w);
    let series = prop::collection::vec(load(), 2..=14);
    if let Err(failure) =
        TestRunner::new(config).run(&series, |loads| check(&mut w.borrow_mut(), &loads, close_missing))
    {
        panic!("{failure}");
    }
}

fn snapshots_follow_the_rules(w: &mut Warehouse) {
    follows_the_rules(w, true, 1);
}

fn deltas_follow_the_rules(w: &mut Warehouse) {
    follows_the_rules(w, false, 2);
}
