//! The order of things that read each other, and the cycles that prevent one. Nothing here recurses.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet, VecDeque};

use petgraph::graph::{DiGraph, NodeIndex};

use super::declare::Declarations;
use super::report::Report;
use super::sql::Parsed;
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;

/// A longer cycle is labelled only at its start.
const MAX_LABELS: usize = 8;

/// For each node, the nodes that it reads and where it says so.
pub struct Graph(pub Vec<Vec<(usize, Span)>>);

/// One step along an edge.
#[derive(Clone, Copy)]
pub struct Link {
    pub reader: usize,
    pub read: usize,
    pub span: Span,
}

/// The groups of nodes that can all reach each other.
pub struct Components {
    /// Each after those that it reads. The nodes of each ascend.
    pub ordered: Vec<Vec<usize>>,
    /// For each node, a number that it shares with just its group.
    pub of: Vec<usize>,
}

impl Graph {
    /// Of the components that are ready, the one with the least key comes first.
    pub fn components<K: Ord>(&self, key: impl Fn(&[usize]) -> K) -> Components {
        let mut graph = DiGraph::<(), ()>::with_capacity(self.0.len(), self.0.len());
        self.0.iter().for_each(|_| _ = graph.add_node(()));
        let edges = || self.0.iter().enumerate().flat_map(|(reader, reads)| reads.iter().map(move |r| (reader, r.0)));
        graph.extend_with_edges(edges().map(|(reader, read)| (NodeIndex::new(reader), NodeIndex::new(read))));
        let groups = petgraph::algo::kosaraju_scc(&graph).into_iter();
        let mut groups: Vec<Vec<usize>> =
            groups.map(|group| group.into_iter().map(NodeIndex::index).collect()).collect();
        let mut of = vec![0; self.0.len()];
        for (number, group) in groups.iter_mut().enumerate() {
            group.sort_unstable();
            group.iter().for_each(|&node| of[node] = number);
        }
        let mut waiting = vec![0; groups.len()];
        let mut readers = vec![Vec::new(); groups.len()];
        for (reader, read) in edges().filter(|&(reader, read)| of[reader] != of[read]) {
            waiting[of[reader]] += 1;
            readers[of[read]].push(of[reader]);
        }
        let entry = |number: usize| Reverse((key(&groups[number]), number));
        let mut ready: BinaryHeap<_> = (0..groups.len()).filter(|&number| waiting[number] == 0).map(entry).collect();
        let mut ordered = Vec::with_capacity(groups.len());
        while let Some(Reverse((_, number))) = ready.pop() {
            ordered.push(groups[number].clone());
            for &reader in &readers[number] {
                waiting[reader] -= 1;
                if waiting[reader] == 0 {
                    ready.push(entry(reader));
                }
            }
        }
        Components { ordered, of }
    }

    /// A shortest way of at least one step between two nodes of one component; empty if there is none.
    pub fn path(&self, from: usize, to: usize, components: &Components) -> Vec<Link> {
        let mut reached_by = HashMap::new();
        let mut queue = VecDeque::from([from]);
        while let Some(reader) = queue.pop_front().filter(|_| !reached_by.contains_key(&to)) {
            for &(read, span) in self.0[reader].iter().filter(|(read, _)| components.of[*read] == components.of[from]) {
                reached_by.entry(read).or_insert_with(|| {
                    queue.push_back(read);
                    Link { reader, read, span }
                });
            }
        }
        let before = |link: &Link| reached_by.get(&link.reader).copied().filter(|_| link.reader != from);
        let mut path: Vec<_> = std::iter::successors(reached_by.get(&to).copied(), before).collect();
        path.reverse();
        path
    }
}

/// The diagnostic is at the first link, and the others are labelled.
pub fn cycle(links: &[Link], message: String, help: &str, name: impl Fn(usize) -> String) -> Option<Diagnostic> {
    let (first, others) = links.split_first()?;
    let diagnostic = Diagnostic::new(Code::DependencyCycle, first.span, message, help);
    Some(others.iter().take(MAX_LABELS).fold(diagnostic, |diagnostic, link| {
        diagnostic.label(link.span, format!("{} reads {}", name(link.reader), name(link.read)))
    }))
}

/// The order of the declarations.
pub struct Order {
    /// Each after its inputs, and otherwise by name.
    pub sequence: Vec<usize>,
    /// The members of a level read only those of earlier levels.
    pub levels: Vec<Vec<usize>>,
    pub in_cycle: Vec<bool>,
    /// What each reads, without the links of cycles.
    pub inputs: Vec<Vec<(usize, Span)>>,
}

/// Makes an input of what a `pre_script` or a `post_script` reads, unless that depends on the operation in turn.
pub fn admit_script_inputs(declarations: &Declarations, parsed: &mut [Parsed]) {
    let name = |index: usize| &declarations.all[index].name;
    let mut readers: Vec<_> = (0..parsed.len()).filter(|&index| !parsed[index].script_inputs.is_empty()).collect();
    readers.sort_by_key(|&index| name(index));
    for reader in readers {
        for (read, span) in std::mem::take(&mut parsed[reader].script_inputs) {
            let (mut upstream, mut waiting) = (HashSet::from([read]), vec![read]);
            while let Some(next) = waiting.pop() {
                waiting.extend(parsed[next].inputs.iter().map(|input| input.0).filter(|&input| upstream.insert(input)));
            }
            let inputs = &mut parsed[reader].inputs;
            let place = inputs.binary_search_by_key(&name(read), |input| name(input.0));
            if let (false, Err(place)) = (upstream.contains(&reader), place) {
                inputs.insert(place, (read, span));
            }
        }
    }
}

pub fn order_objects(declarations: &Declarations, parsed: &[Parsed], report: &mut Report) -> Order {
    let graph = Graph(parsed.iter().map(|one| one.inputs.clone()).collect());
    let components = graph.components(|group| &declarations.all[group[0]].name);
    let name = |index: usize| format!("`{}`", declarations.all[index].name);
    let mut in_cycle = vec![false; parsed.len()];
    for group in &components.ordered {
        let links = graph.path(group[0], group[0], &components);
        let message = match links[..] {
            [] => continue,
            [only] => format!("{} reads itself", name(only.reader)),
            [first, ..] => format!("{} reads {}, which depends on it in turn", name(first.reader), name(first.read)),
        };
        let help = match links.len() {
            1 => "name another object; in SQL, a name with no schema is first looked for in the reader's own",
            _ => "make one of them read an object outside the cycle",
        };
        report.diagnostics.extend(cycle(&links, message, help, name));
        group.iter().for_each(|&index| in_cycle[index] = true);
    }
    let mut inputs = graph.0;
    let mut depth = vec![0; parsed.len()];
    let mut levels: Vec<Vec<usize>> = Vec::new();
    let sequence = components.ordered.concat();
    for &index in &sequence {
        inputs[index].retain(|&(input, _)| components.of[input] != components.of[index]);
        depth[index] = inputs[index].iter().map(|&(input, _)| depth[input] + 1).max().unwrap_or(0);
        levels.resize_with(levels.len().max(depth[index] + 1), Vec::new);
        levels[depth[index]].push(index);
    }
    Order { sequence, levels, in_cycle, inputs }
}
