//! Random series of changes and loads: `diff` foretells what the script does, and no history is lost.

use std::cell::RefCell;
use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner, contextualize_config};

use super::*;
use crate::support::{day, on_each_engine};

on_each_engine!(diff_agrees_with_the_scripts);

/// A type, and a value that fills it, in which `#` stands for any digit but 0.
type Type = (&'static str, &'static str);

const TYPES: &[Type] = &[
    ("smallint", "3200#"),
    ("int", "200000000#"),
    ("bigint", "900000000000000000#"),
    ("decimal(9,2)", "9999999.9#"),
    ("decimal(14,4)", "9999999999.999#"),
    ("decimal(30,4)", "99999999999999999999999999.999#"),
    ("varchar(4)", "abc#"),
    ("nvarchar(9)", "äbcdefgh#"),
    ("date", "2024-01-0#"),
    ("datetime2(3)", "2024-01-01 10:00:00.00#"),
];
const PERSISTINGS: &[&str] = &[TRUNCATE, SWITCHING, RENAMING, MERGE, HISTORICAL, INCREMENTAL];

#[derive(Clone, Debug)]
enum Edit {
    Add(Type, &'static str),
    Remove(Index),
    Rename(Index),
    Retype(Index, Type),
    /// To the next type in the list, which is often wider.
    Grow(Index),
    ToggleKey(Index),
    MoveFirst(Index),
    RenameHistory(&'static str),
    RenameCopy(&'static str),
    Persist(&'static str),
    RetypeConstant(Type),
    IndexOn(Index),
}

/// A name and those that it had before.
#[derive(Clone)]
struct Named(Vec<String>);

impl Named {
    fn name(&self) -> &str {
        self.0.last().unwrap()
    }

    fn renamed_from(&self) -> String {
        format!("renamed_from: [{}]", self.0[..self.0.len() - 1].join(", "))
    }
}

#[derive(Clone)]
struct Column {
    names: Named,
    ty: Type,
    scd: &'static str,
    is_key: bool,
    is_indexed: bool,
}

#[derive(Clone)]
struct Design {
    columns: Vec<Column>,
    history: Named,
    copy: Named,
    persisting: &'static str,
    /// The type of a column that only the copy has.
    constant: Type,
}

impl Design {
    fn first() -> Design {
        let named = |name: &str| Named(vec![name.into()]);
        let column =
            |name, ty, is_key| Column { names: named(name), ty: TYPES[ty], scd: "2", is_key, is_indexed: false };
        Design {
            columns: vec![column("id", 0usize, true), column("price", 3, false), column("name", 6, false)],
            history: named("stg.part"),
            copy: named("dwh.part_t"),
            persisting: TRUNCATE,
            constant: TYPES[1],
        }
    }

    /// `fresh` is a name that nothing has had.
    fn edit(&mut self, edit: &Edit, fresh: String) {
        let columns = &mut self.columns;
        let is_only_key =
            |columns: &[Column], at: usize| (0..columns.len()).all(|one| one == at || !columns[one].is_key);
        match *edit {
            Edit::Add(ty, scd) => {
                columns.push(Column { names: Named(vec![fresh]), ty, scd, is_key: false, is_indexed: false })
            }
            Edit::Remove(at) | Edit::ToggleKey(at) if is_only_key(columns, at.index(columns.len())) => {}
            Edit::Remove(at) => _ = columns.remove(at.index(columns.len())),
            Edit::ToggleKey(at) => at.get_mut(columns).is_key ^= true,
            Edit::Rename(at) => at.get_mut(columns).names.0.push(fresh),
            Edit::Retype(at, ty) => at.get_mut(columns).ty = ty,
            Edit::Grow(at) => {
                let ty = &mut at.get_mut(columns).ty;
                *ty = *TYPES.iter().skip_while(|one| *one != ty).nth(1).unwrap_or(ty);
            }
            Edit::MoveFirst(at) => {
                let at = at.index(columns.len());
                columns.swap(0, at);
            }
            Edit::IndexOn(at) => at.get_mut(columns).is_indexed ^= true,
            Edit::RenameHistory(schema) => self.history.0.push(format!("{schema}.{fresh}")),
            Edit::RenameCopy(schema) => self.copy.0.push(format!("{schema}.{fresh}")),
            Edit::Persist(persisting) => self.persisting = persisting,
            Edit::RetypeConstant(ty) => self.constant = ty,
        }
    }

    fn list(&self, item: impl Fn(&Column, &str) -> Option<String>) -> String {
        self.columns.iter().filter_map(|column| item(column, column.names.name())).collect::<Vec<_>>().join(", ")
    }

    fn project(&self, engine: Engine) -> Project {
        let key = self.list(|column, name| column.is_key.then(|| name.into()));
        let columns = self
            .list(|column, name| Some(format!("{name}: {{type: '{}', {}}}", column.ty.0, column.names.renamed_from())));
        let policies = self.list(|column, name| (!column.is_key).then(|| format!("{name}: {{scd: {}}}", column.scd)));
        let indexes = self.list(|column, name| column.is_indexed.then(|| format!("{{columns: [{name}]}}")));
        let (history, copy, persisting, constant) =
            (self.history.name(), self.copy.name(), self.persisting, self.constant.0);
        let definitions = format!(
            "
            tables:
              imp.part: {{primary_key: [{key}], columns: {{{columns}}}}}
            historizations:
              {history}: {{source: imp.part, package: Stage, columns: {{{policies}}}, indexes: [{indexes}], {}}}
            transformations:
              dwh.part: {{primary_key: SATZ_ID, sql: 'SELECT h.*, CAST(NULL AS {constant}) AS extra FROM {history} AS h'}}
            persistings:
              {copy}: {{source: dwh.part, package: Publish, {persisting}, indexes: [{indexes}], {}}}
            ",
            self.history.renamed_from(),
            self.copy.renamed_from(),
        );
        Project::new(&format!("dialect: sqlserver\ntargets: [{}]", engine.name()), &definitions)
    }

    /// What a column of earlier definitions is called now.
    fn follow<'a>(&'a self, name: &'a str) -> &'a str {
        let column = self.columns.iter().find(|column| column.names.0.iter().any(|former| former == name));
        column.map_or(name, |column| column.names.name())
    }
}

/// Rows in which a value reads the same in a wider type.
fn read(w: &mut Warehouse, from: &str, columns: &[&str]) -> BTreeSet<String> {
    let plain = |value: &str| match value.strip_suffix(" 00:00:00") {
        None if value.contains('.') => value.trim_end_matches('0').trim_end_matches('.').to_owned(),
        date => date.unwrap_or(value).to_owned(),
    };
    let rows = w.db.query(&format!("SELECT {} FROM {from}", columns.join(", ")));
    rows.iter().map(|row| row.split(" | ").map(plain).collect::<Vec<_>>().join(" | ")).collect()
}

/// Deploys `next` over `design`, and returns the verdict.
fn change(w: &mut Warehouse, design: &Design, next: &Design) -> Result<String, TestCaseError> {
    let stored = [design.history.name(), design.copy.name()].map(|table| {
        let columns = columns_of(w, table);
        (read(w, table, &columns.iter().map(String::as_str).collect::<Vec<_>>()), columns)
    });
    let unwritten =
        |w: &mut Warehouse, design: &Design| columns_of(w, design.history.name()).len() - design.columns.len();
    let unwritten_before = unwritten(w, design);
    let Attempt { diff, outcome } = attempt(w, next.project(w.engine));
    let verdict = diff["verdict"].as_str().unwrap().to_owned();
    if let Err(message) = outcome {
        prop_assert_eq!(&verdict, "refused", "{} {:#}", message, diff);
        for change in changes(&diff).filter(|change| change["verdict"] == "refused") {
            let column = change["column"].as_str().unwrap().to_lowercase();
            prop_assert!(message.to_lowercase().contains(&format!("the column {column} ")), "{message} {diff:#}");
        }
        return Ok(verdict);
    }
    prop_assert_ne!(&verdict, "refused", "{:#}", diff);
    let empties = changes(&diff).any(|change| change["message"].as_str().unwrap().contains("is empty until"));
    for (table, (rows, columns)) in [next.history.name(), next.copy.name()].into_iter().zip(stored) {
        let expected = if empties && table == next.copy.name() { BTreeSet::new() } else { rows };
        let columns: Vec<_> = columns.iter().map(|name| next.follow(name)).collect();
        prop_assert_eq!(read(w, table, &columns), expected, "{} {:#}", table, diff);
    }
    prop_assert_eq!(verdict == "abandoned", unwritten(w, next) > unwritten_before, "{:#}", diff);
    Ok(verdict)
}

/// Loads three keys, and checks that the values arrive whole and that closed versions stay as they are.
fn load(w: &mut Warehouse, design: &Design, on_day: u32, digit: u32) -> Result<(), TestCaseError> {
    let row = |key: u32| {
        let digit = |column: &Column| if column.is_key || key == 1 { key } else { digit };
        format!(
            "({})",
            design.list(|column, _| Some(format!("'{}'", column.ty.1.replace('#', &digit(column).to_string()))))
        )
    };
    let (names, history) = (design.list(|_, name| Some(name.into())), design.history.name());
    let closed = format!("{history} WHERE DAT_BIS_HIST < '{}'", day(on_day));
    let before = read(w, &closed, &["*"]);
    w.db.execute(&format!(
        "DELETE FROM imp.part; INSERT INTO imp.part ({names}) VALUES {}",
        [1, 2, 3].map(row).join(", ")
    ));
    prop_assert_eq!(w.run_at(&day(on_day)), Ok(()));
    prop_assert_eq!(read(w, &closed, &["*"]), before);

    let followed = design.list(|column, name| (column.is_key || column.scd != "0").then(|| name.into()));
    let current = read(w, &format!("{history} WHERE DAT_BIS_HIST = '9999-12-31'"), &[&followed]);
    prop_assert_eq!(current, read(w, "imp.part", &[&followed]));
    prop_assert_eq!(read(w, design.copy.name(), &["SATZ_ID"]), read(w, history, &["SATZ_ID"]));
    prop_assert_eq!(w.rows(history, "COUNT(*) - COUNT(DISTINCT SATZ_ID)"), ["0"]);
    Ok(())
}

type Step = (Vec<Edit>, Option<u32>);

fn check(w: &mut Warehouse, steps: &[Step], seen: &mut BTreeSet<String>) -> Result<(), TestCaseError> {
    let mut design = Design::first();
    w.deploy_project(design.project(w.engine));
    load(w, &design, 1, 1)?;
    for (on_day, (edits, digit)) in (2..).zip(steps) {
        let mut next = design.clone();
        edits.iter().zip('a'..).for_each(|(edit, letter)| next.edit(edit, format!("{letter}{on_day}")));
        let verdict = change(w, &design, &next)?;
        if verdict != "refused" {
            design = next;
        }
        seen.insert(verdict);
        digit.map_or(Ok(()), |digit| load(w, &design, on_day, digit))?;
    }
    Ok(())
}

fn edit() -> impl Strategy<Value = Edit> {
    let (at, schema) = (any::<Index>, || select(&["stg", "dwh", "arc"][..]));
    prop_oneof![
        3 => (select(TYPES), select(&["0", "1", "2"][..])).prop_map(|(ty, scd)| Edit::Add(ty, scd)),
        2 => at().prop_map(Edit::Remove),
        3 => at().prop_map(Edit::Rename),
        1 => (at(), select(TYPES)).prop_map(|(at, ty)| Edit::Retype(at, ty)),
        3 => at().prop_map(Edit::Grow),
        1 => at().prop_map(Edit::ToggleKey),
        1 => at().prop_map(Edit::MoveFirst),
        2 => at().prop_map(Edit::IndexOn),
        1 => schema().prop_map(Edit::RenameHistory),
        1 => schema().prop_map(Edit::RenameCopy),
        3 => select(PERSISTINGS).prop_map(Edit::Persist),
        2 => select(TYPES).prop_map(Edit::RetypeConstant),
    ]
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` give a longer search.
fn diff_agrees_with_the_scripts(w: &mut Warehouse) {
    let config = contextualize_config(Config {
        cases: 4,
        max_shrink_iters: 20,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    });
    let step = (prop::collection::vec(edit(), 1..=3), prop::option::weighted(0.7, 1..=3u32));
    let (engine, seen) = (w.engine, RefCell::default());
    let result = TestRunner::new(config).run(&prop::collection::vec(step, 5..=10), |steps| {
        check(&mut Warehouse::new(engine), &steps, &mut seen.borrow_mut())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
    assert_eq!(Vec::from_iter(seen.into_inner()), ["abandoned", "rebuild", "refused", "safe"]);
}
