//! Cutting a script where the stock clients cut it, so that an error stops it and is known by its statement.

/// The statements of PostgreSQL, DuckDB or Trino, each with the comments before it and without its semicolon.
pub fn split(script: &str) -> Vec<&str> {
    let (mut statements, mut start, mut position, mut depth, mut has_code) = (Vec::new(), 0, 0, 0_usize, false);
    while position < script.len() {
        let rest = &script[position..];
        let token = &rest[..token_length(rest)];
        match token {
            ";" if depth == 0 => {
                statements.extend(has_code.then(|| script[start..position].trim()));
                (start, has_code) = (position + 1, false);
            }
            "(" => (depth, has_code) = (depth + 1, true),
            ")" => (depth, has_code) = (depth.saturating_sub(1), true),
            _ => has_code |= !(token.trim().is_empty() || token.starts_with("--") || token.starts_with("/*")),
        }
        position += token.len();
    }
    statements.extend(has_code.then(|| script[start..].trim()));
    statements
}

/// The batches of SQL Server, which lines of `GO` separate.
pub fn batches(script: &str) -> Vec<&str> {
    let (mut batches, mut start, mut position) = (Vec::new(), 0, 0);
    for line in script.split_inclusive('\n') {
        if line.trim().eq_ignore_ascii_case("go") {
            batches.push(script[start..position].trim());
            start = position + line.len();
        }
        position += line.len();
    }
    batches.push(script[start..].trim());
    batches.retain(|batch| !batch.is_empty());
    batches
}

/// In bytes, and at least one character of a text that is not empty. What is never closed reaches to the end.
pub fn token_length(text: &str) -> usize {
    let through = |from: usize, end: &str| text[from..].find(end).map_or(text.len(), |at| from + at + end.len());
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || !c.is_ascii();
    let word_end = |from: usize, also: char| {
        text[from..].find(|c: char| !is_word(c) && c != also).map_or(text.len(), |at| from + at)
    };
    match text.as_bytes() {
        [b'-', b'-', ..] => text.find(['\n', '\r']).unwrap_or(text.len()),
        [b'/', b'*', ..] => comment_length(text.as_bytes()),
        [b'\'' | b'"', ..] => through(1, &text[..1]),
        [b'e' | b'E', b'\'', ..] => escaped_length(text.as_bytes()),
        [b'$', next, ..] if !next.is_ascii_digit() => match word_end(1, '_') {
            end if text[end..].starts_with('$') => through(end + 1, &text[..=end]),
            end => end,
        },
        _ => word_end(0, '$').max(1),
    }
}

fn comment_length(text: &[u8]) -> usize {
    let (mut position, mut depth) = (2, 1);
    while depth > 0 {
        match &text[position..] {
            [] => break,
            [b'/', b'*', ..] => (position, depth) = (position + 2, depth + 1),
            [b'*', b'/', ..] => (position, depth) = (position + 2, depth - 1),
            _ => position += 1,
        }
    }
    position
}

fn escaped_length(text: &[u8]) -> usize {
    let mut position = 2;
    loop {
        match &text[position..] {
            [] => return position,
            [b'\\', _, ..] | [b'\'', b'\'', ..] => position += 2,
            [b'\'', ..] => return position + 1,
            _ => position += 1,
        }
    }
}
