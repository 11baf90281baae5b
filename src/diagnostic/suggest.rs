//! Finding what a mistyped word was meant to be.

/// The candidate that is at most a few slips of the hand away from `typed`, ignoring case; of equals, the first.
pub fn closest<T: ToString>(typed: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    let typed = typed.to_lowercase();
    let length = typed.chars().count();
    let tolerance = (length / 3).clamp(1, 3);
    let near = candidates.into_iter().filter_map(|candidate| {
        let text = candidate.to_string().to_lowercase();
        let comparable = text.chars().count().abs_diff(length) <= tolerance;
        let distance = comparable.then(|| strsim::osa_distance(&typed, &text))?;
        (distance <= tolerance && distance < length).then_some((distance, candidate))
    });
    near.min_by_key(|(distance, _)| *distance).map(|(_, candidate)| candidate)
}
