//! `dwhc explain`.

use super::{Failure, Outcome, print};
use crate::diagnostic::render::one_line;
use crate::diagnostic::{Code, closest};

#[derive(clap::Args)]
pub struct Options {
    /// A code such as unknown-column [default: list them all]
    code: Option<String>,
}

pub fn run(options: &Options) -> Outcome {
    let mut codes = Code::ALL.to_vec();
    codes.sort_by_key(|code| code.name());
    let Some(typed) = &options.code else {
        let width = codes.iter().map(|code| code.name().len()).max().unwrap_or(0);
        let line = |code: &Code| format!("{:width$}  {:7}  {}\n", code.name(), code.severity().name(), code.summary());
        return print(&codes.iter().map(line).collect::<String>());
    };
    // It may have been copied whole from a diagnostic, as `error[unknown-column]`.
    let name = typed.rsplit('[').next().unwrap_or(typed).trim_end_matches([']', ':']).replace('_', "-");
    if let Some(code) = codes.iter().find(|code| code.name().eq_ignore_ascii_case(&name)) {
        return print(&format!("# {} ({})\n\n{}", code.name(), code.severity().name(), code.page()));
    }
    let advice = match closest(&name, codes.iter().map(|code| code.name())) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "`dwhc explain` lists them all".into(),
    };
    Err(Failure::Stopped(format!("there is no code `{}`; {advice}", one_line(typed))))
}
