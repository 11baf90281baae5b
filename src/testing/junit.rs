//! Verdicts as JUnit XML, which CI services show test by test.

use super::Verdict;
use crate::source::Sources;

/// `root` leads from the current folder to the project's.
pub fn write(suite: &str, verdicts: &[Verdict], sources: &Sources, root: &str) -> String {
    let failures = verdicts.iter().filter(|verdict| !verdict.misses.is_empty()).count();
    let seconds = verdicts.iter().map(|verdict| verdict.time).sum::<std::time::Duration>().as_secs_f64();
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  \
         <testsuite name=\"{}\" tests=\"{}\" failures=\"{failures}\" errors=\"0\" time=\"{seconds:.3}\">\n",
        escape(suite),
        verdicts.len()
    );
    for Verdict { test, misses, time } in verdicts {
        let file = &sources[test.span.file];
        xml += &format!(
            "    <testcase name=\"{}\" classname=\"{}\" file=\"{}\" line=\"{}\" time=\"{:.3}\"",
            escape(&test.name),
            escape(&file.path),
            escape(&format!("{root}{}", file.path)),
            file.position(test.span.start).line,
            time.as_secs_f64()
        );
        let text: String = misses.iter().map(|miss| format!("{}\n{}\n", miss.message, miss.detail)).collect();
        xml += &misses.first().map_or("/>\n".into(), |first| {
            let (message, text) = (escape(&first.message), escape(&text));
            format!(">\n      <failure message=\"{message}\">{text}</failure>\n    </testcase>\n")
        });
    }
    xml + "  </testsuite>\n</testsuites>\n"
}

/// XML has no way at all to write some characters.
fn escape(text: &str) -> String {
    let is_unwritable = |c: char| (c.is_control() && c != '\n') || matches!(c, '\u{fffe}' | '\u{ffff}');
    let text = text.replace(is_unwritable, "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
