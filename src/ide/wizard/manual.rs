//! "Convert to manual": an operation's generated statements become its `procedure`.

use super::layout::{Layout, indent};
use super::{trial, warehouse};
use crate::analyze::Analysis;
use crate::diagnostic::Fix;
use crate::emit;
use crate::model::{Kind, Object, PersistingType, Warehouse};
use crate::spec::Replacement;
use crate::yaml::{Entry, Node};

/// The keys that only a generated load reads.
const SUPERSEDED: [&str; 4] = ["type", "replacement", "incremental_column", "history_columns"];

pub fn can_be_manual(object: &Object) -> bool {
    matches!(&object.kind, Kind::Persisting(persisting) if !matches!(persisting.how, PersistingType::Manual(_)))
}

/// An error says why the definition is left as it is.
pub fn to_manual(analysis: &Analysis, object: &Object) -> Result<Fix, String> {
    let refusal = |reason: &str| format!("`{}` cannot be converted: {reason}", object.name);
    if !can_be_manual(object) {
        return Err(refusal("it is no persisting with a generated load"));
    }
    let file = object.span.file;
    let layout = Layout::read(file, &analysis.sources[file].text).ok_or_else(|| refusal("its file has YAML errors"))?;
    let mut sections = layout.documents.iter().flat_map(Node::entries);
    let found = sections.find_map(|section| {
        Some((section, *layout.children(section).iter().find(|entry| entry.key_span == object.span)?))
    });
    let found = found.and_then(|(section, entry)| Some((entry, layout.step(entry).or(layout.step(section))?)));
    let by_hand = || refusal("write it as a mapping with one key on each line first");
    let (entry, step) = found.ok_or_else(by_hand)?;

    let keys = manual_keys(warehouse(analysis)?, object, step).map_err(|error| refusal(&error.to_string()))?;
    let margin = layout.margin(entry) + step;
    let kept = if layout.is_flow(entry) { unfolded(&layout, entry, margin) } else { pruned(&layout, entry) };
    let (start, kept) = kept.ok_or_else(by_hand)?;
    let line_break = if kept.ends_with('\n') { "" } else { "\n" };
    let edit = layout.edit(start..layout.end(entry), &format!("{kept}{line_break}{}", indent(&keys, margin)));
    match trial::concerns(analysis, &edit).into_iter().find(|concern| concern.is_error) {
        Some(concern) => Err(refusal(&concern.message)),
        None => Ok(edit),
    }
}

fn manual_keys(warehouse: &Warehouse, object: &Object, step: usize) -> Result<String, emit::Error> {
    let mut object = object.clone();
    // The other strategies need a twin table, which a manual load does not get.
    if let Kind::Persisting(persisting) = &mut object.kind
        && let PersistingType::Full(replacement) = &mut persisting.how
    {
        *replacement = Replacement::Truncate;
    }
    let block = |engine| emit::body(warehouse, &object, engine).map(|body| format!("|\n{}", indent(body.trim(), step)));
    if warehouse.targets == [warehouse.dialect] {
        return Ok(format!("type: manual\nprocedure: {}", block(warehouse.dialect)?));
    }
    let variants = warehouse.targets.iter().map(|&engine| Ok(format!("{}: {}", engine.key(), block(engine)?)));
    Ok(format!("type: manual\nprocedure:\n{}", indent(&variants.collect::<Result<String, emit::Error>>()?, step)))
}

/// A block mapping's text without the superseded keys, and where it starts. Their comments stay.
fn pruned(layout: &Layout, entry: &Entry) -> Option<(usize, String)> {
    let (text, children) = (layout.text, layout.children(entry));
    children.first()?;
    let start = entry.key_span.end as usize;
    let (mut kept, mut from) = (String::new(), start);
    // A key inside `<<: {...}` shares its line with others, which must not go with it.
    let starts_line = |child: &Entry| {
        let at = child.key_span.start as usize;
        layout.line_start(at) + layout.margin(child) == at
    };
    for child in children.into_iter().filter(|child| SUPERSEDED.contains(&&*child.key) && starts_line(child)) {
        let (begin, end) = (layout.line_start(child.key_span.start as usize), layout.end(child));
        kept += text.get(from..begin)?;
        let comments = text[begin..end].lines().filter_map(|line| line.get(line.find(" #")? + 1..));
        kept.extend(comments.map(|comment| indent(comment, layout.margin(child))));
        from = end;
    }
    Some((start, kept + text.get(from..layout.end(entry))?))
}

/// The same for a mapping in braces, which cannot hold a block of text and so is spread over lines.
fn unfolded(layout: &Layout, entry: &Entry, margin: usize) -> Option<(usize, String)> {
    let (text, braces) = (layout.text, entry.value.span.range());
    let children = layout.children(entry);
    let is_literal = children.len() == entry.value.entries().len()
        && children.iter().all(|child| child.value.span.start > child.key_span.start)
        && !text[braces.clone()].contains('\n');
    let pairs = children.iter().filter(|child| !SUPERSEDED.contains(&&*child.key));
    let pairs = pairs.map(|child| text.get(child.key_span.start as usize..child.value.span.end as usize));
    let pairs = pairs.collect::<Option<Vec<_>>>().filter(|_| is_literal)?;
    let comment = text.get(braces.end..layout.end(entry))?.trim_end();
    Some((
        text[..braces.start].trim_end_matches(' ').len(),
        format!("{comment}\n{}", indent(&pairs.join("\n"), margin)),
    ))
}
