//! Where the programs are that `scripts/test` installs.

use std::path::{Path, PathBuf};
use std::{env, fs};

pub fn missing(what: &str) -> ! {
    panic!("{what} is missing. Run scripts/test, which installs what the tests need.")
}

pub fn downloaded(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/tools").join(name);
    if !path.exists() {
        missing(&path.display().to_string());
    }
    path
}

pub fn duckdb() -> PathBuf {
    env::var_os("DWHC_DUCKDB").filter(|path| !path.is_empty()).map_or_else(|| downloaded("duckdb"), PathBuf::from)
}

/// The folder of PostgreSQL's programs: from the PATH, or else Debian's newest.
pub fn postgres() -> PathBuf {
    let mut versions: Vec<u32> = (fs::read_dir("/usr/lib/postgresql").into_iter().flatten())
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .collect();
    versions.sort();
    let debian = versions.iter().rev().map(|version| PathBuf::from(format!("/usr/lib/postgresql/{version}/bin")));
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .chain(debian)
        .find(|folder| ["initdb", "pg_ctl", "psql"].iter().all(|program| folder.join(program).exists()))
        .unwrap_or_else(|| missing("PostgreSQL"))
}
