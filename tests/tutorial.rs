//! Follows docs/tutorial.md: types its commands, saves its files, makes its edits, and compares what is printed.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::support::{Project, tools};

struct Reader {
    home: Project,
    folder: String,
}

impl Reader {
    /// Each `$ command` must print the lines after it, in their order, and must fail if one of them is an error.
    fn type_in(&mut self, block: &str) {
        for step in format!("\n{block}").split("\n$ ").skip(1) {
            let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
            if let Some(folder) = command.strip_prefix("cd ") {
                self.folder = folder.into();
                continue;
            }
            let programs = Path::new(env!("CARGO_BIN_EXE_dwhc")).parent().unwrap();
            let mut shell = Command::new("sh");
            shell.args(["-c", &format!("exec 2>&1; {command}")]).current_dir(self.home.path(&self.folder));
            shell.env("PATH", format!("{}:{}", programs.display(), env::var("PATH").unwrap()));
            shell.env("DWHC_DUCKDB", tools::duckdb()).env("NO_COLOR", "1").env_remove("DWHC_DATABASE");
            shell.env("GIT_CONFIG_GLOBAL", self.home.path("gitconfig"));
            let output = shell.output().unwrap();
            let printed = String::from_utf8_lossy(&output.stdout);
            let should_fail = expected.contains('×') || expected.contains("refused");
            assert_eq!(output.status.success(), !should_fail, "{command}\n{printed}");
            let mut rest = &*printed;
            for line in expected.lines().map(str::trim).filter(|line| *line != "…") {
                rest = rest.split_once(line).unwrap_or_else(|| panic!("{command} lacks `{line}`:\n{printed}")).1;
            }
        }
    }

    fn save(&self, path: &str, text: &str) {
        self.home.write(Path::new(&self.folder).join(path), text);
    }

    fn edit(&self, path: &str, diff: &str) {
        let side = |other: char| -> String {
            diff.lines().filter(|line| !line.starts_with(other)).map(|line| format!("{}\n", &line[1..])).collect()
        };
        let text = self.home.read(&format!("{}/{path}", self.folder));
        assert_eq!(text.matches(&side('+')).count(), 1, "{path} does not fit:\n{diff}");
        self.save(path, &text.replace(&side('+'), &side('-')));
    }
}

#[test]
fn every_step_does_what_it_says() {
    let mut reader = Reader { home: Project::empty(), folder: String::new() };
    reader.home.write("gitconfig", "[user]\nname = test\nemail = test@example.invalid\n");
    let tutorial = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/tutorial.md")).unwrap();
    for block in tutorial.split("```").skip(1).step_by(2) {
        let (kind, body) = block.split_once('\n').unwrap();
        match kind.split_once(' ') {
            None if kind == "console" => reader.type_in(body),
            Some(("diff", path)) => reader.edit(path, body),
            Some((_, path)) => reader.save(path, body),
            None => panic!("nothing says what to do with this block:\n{body}"),
        }
    }
    assert!(reader.home.path("shop/build/sqlserver/deploy.sql").exists());
}
