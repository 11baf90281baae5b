//! `dwhc build`: making the build folder match the definitions, and touching nothing else.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use rayon::prelude::*;

use super::check::{Checked, Format, checked_in, way_to};
use super::{Failure, Location, Outcome, count, note, print, unknown};
use crate::emit::{self, File};
use crate::model::{Name, Warehouse};
use crate::spec::Engine;
use crate::workspace::at;

/// Its `files` say what a build wrote, and so what a later one may remove.
const MANIFEST: &str = "manifest.json";

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    location: Location,
    /// Build only for this engine, even if the project's `targets` lacks it; may be repeated
    #[arg(long, value_enum)]
    target: Vec<Engine>,
    /// Write only this package's scripts, and remove nothing; may be repeated
    #[arg(long)]
    package: Vec<String>,
    /// The build folder [default: DIR/build]
    #[arg(long, value_hint = clap::ValueHint::DirPath)]
    out: Option<PathBuf>,
    /// Write nothing, and fail if a build would change anything
    #[arg(long)]
    check: bool,
    /// How to print the diagnostics
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
}

pub fn run(options: &Options) -> Outcome {
    let Checked { workspace, warehouse, .. } = checked_in(options.format, &options.location, &options.target)?;
    let only = options.package.iter().map(|typed| package(&warehouse, typed)).collect::<Outcome<Vec<_>>>()?;
    let out = options.out.clone().unwrap_or_else(|| PathBuf::from(way_to(&workspace) + "build"));

    // A whole build also clears away the folder of an engine that is no longer a target.
    let engines = if options.target.is_empty() { &Engine::ALL[..] } else { &warehouse.targets };
    let changes = engines.par_iter().map(|&engine| {
        let is_target = warehouse.targets.contains(&engine);
        let files = if is_target { emit::build(&warehouse, engine, &only)? } else { Vec::new() };
        Ok(Changes::new(out.join(engine.key()), files, only.is_empty()))
    });
    let changes = changes.collect::<Outcome<Vec<_>>>()?;

    let sum = |part: fn(&Changes) -> usize| changes.iter().map(part).sum::<usize>();
    let (written, removed) = (sum(|changes| changes.write.len()), sum(|changes| changes.remove.len()));
    if written + removed == 0 {
        note(&format!("{} is up to date.", out.display()));
    } else if options.check {
        print(&changes.iter().map(Changes::describe).collect::<String>())?;
        note(&format!("{} is out of date; run `dwhc build`.", out.display()));
        return Err(Failure::Reported);
    } else {
        changes.iter().try_for_each(Changes::apply)?;
        let removed = if removed > 0 { format!(", and removed {removed}") } else { String::new() };
        note(&format!("Wrote {} to {}{removed}.", count(written, "file"), out.display()));
    }
    Ok(())
}

pub fn package(warehouse: &Warehouse, typed: &str) -> Outcome<Name> {
    let (names, wanted) = (|| warehouse.packages.iter().map(|package| &package.name), Name::new(typed));
    names().find(|name| **name == wanted).cloned().ok_or_else(|| unknown("package", typed, names()))
}

/// What one target's folder needs.
struct Changes {
    folder: PathBuf,
    remove: Vec<String>,
    write: Vec<File>,
}

impl Changes {
    fn new(folder: PathBuf, mut files: Vec<File>, is_whole: bool) -> Self {
        if !is_whole {
            files.extend(manifest_listing(&folder, &files));
        }
        let kept: HashSet<_> = files.iter().map(|file| file.path.as_str()).collect();
        let earlier = if is_whole { written_earlier(&folder) } else { Vec::new() };
        let remove: Vec<_> = earlier.into_iter().filter(|path| !kept.contains(path.as_str())).collect();
        // Where the file system ignores case, removing the old spelling of a name removes the new one too.
        let removed: HashSet<_> = remove.iter().map(|path| path.to_lowercase()).collect();
        let differs = |file: &File| {
            removed.contains(&file.path.to_lowercase())
                || !fs::read(folder.join(&file.path)).is_ok_and(|bytes| bytes == file.text.as_bytes())
        };
        let write = files.into_par_iter().filter(differs).collect();
        Self { folder, remove, write }
    }

    fn describe(&self) -> String {
        let line = |verb: &str, path: &str| format!("would {verb} {}\n", self.folder.join(path).display());
        let written = self.write.iter().map(|file| line("write", &file.path));
        written.chain(self.remove.iter().map(|path| line("remove", path))).collect()
    }

    fn apply(&self) -> io::Result<()> {
        for path in self.remove.iter().map(|path| self.folder.join(path)) {
            fs::remove_file(&path).map_err(at(&path))?;
            // A folder goes with its last file; for any other this fails.
            let folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.folder));
            folders.for_each(|folder| _ = fs::remove_dir(folder));
        }
        self.write.par_iter().try_for_each(|file| {
            let path = self.folder.join(&file.path);
            replace(&path, &file.text).map_err(at(&path))
        })
    }
}

/// A file is never seen half written, and a link in its place is replaced rather than followed.
pub fn replace(path: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let draft = path.with_added_extension(format!("{}.tmp", std::process::id()));
    fs::write(&draft, text).and_then(|()| fs::rename(&draft, path)).inspect_err(|_| _ = fs::remove_file(&draft))
}

/// The folder's manifest with these files added, if it lacks any, so that a later build knows them as its own.
fn manifest_listing(folder: &Path, files: &[File]) -> Option<File> {
    let mut manifest: serde_json::Value = serde_json::from_slice(&fs::read(folder.join(MANIFEST)).ok()?).ok()?;
    let listed = manifest.get_mut("files")?.as_array_mut()?;
    let paths = files.iter().map(|file| file.path.as_str().into());
    let unlisted: Vec<_> = paths.filter(|path| !listed.contains(path)).collect();
    if unlisted.is_empty() {
        return None;
    }
    listed.extend(unlisted);
    Some(File { path: MANIFEST.into(), text: format!("{manifest:#}\n") })
}

/// The files that the folder's manifest lists and that really are in the folder, and last the manifest itself.
fn written_earlier(folder: &Path) -> Vec<String> {
    #[derive(serde::Deserialize)]
    struct Manifest {
        files: std::collections::BTreeSet<String>,
    }
    let manifest = fs::read(folder.join(MANIFEST)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let (Some(Manifest { files }), Ok(real_folder)) = (manifest, folder.canonicalize()) else { return Vec::new() };
    let is_inside = |relative: &String| {
        let path = folder.join(relative);
        let parent = path.parent().and_then(|parent| parent.canonicalize().ok());
        Path::new(relative).components().all(|part| matches!(part, Component::Normal(_)))
            && parent.is_some_and(|parent| parent.starts_with(&real_folder))
            && path.is_file()
    };
    files.into_iter().filter(|path| path != MANIFEST).filter(is_inside).chain([MANIFEST.into()]).collect()
}
