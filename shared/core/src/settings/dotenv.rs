//! `.env` files, read as python-dotenv reads them.
//!
//! The Rust crates for this follow the shell instead: they expand the `$b` in a key like `a$b` and
//! strip the quotes inside `["a", "b"]`, which would silently change existing users' values.

use std::collections::BTreeMap;

/// The file's variables. Lines that do not set an `XCLAW_` variable belong to other programs, and
/// never cause an error.
pub(super) fn parse(
    text: &str,
    environment: impl Fn(&str) -> Option<String>,
) -> Result<BTreeMap<String, String>, String> {
    let mut variables = BTreeMap::new();
    let text = text.replace("\r\n", "\n");
    for (index, line) in text.split(['\n', '\r']).enumerate() {
        let line = line.trim();
        let line = line.strip_prefix("export ").unwrap_or(line).trim_start();
        if line.starts_with('#') {
            continue;
        }
        let parsed = line
            .split_once('=')
            .filter(|(name, _)| name.trim().chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
            .ok_or("expected NAME=value")
            .and_then(|(name, rest)| Ok((name.trim(), value(rest)?)));
        match parsed {
            Ok((name, value)) => {
                let lookup =
                    |name: &str| environment(name).or_else(|| variables.get(name).cloned());
                let value = expand(&value, lookup);
                variables.insert(name.to_owned(), value);
            }
            Err(why) if line.to_uppercase().starts_with("XCLAW_") => {
                return Err(format!("line {}: {why}", index + 1));
            }
            Err(_) => {}
        }
    }
    Ok(variables)
}

fn value(rest: &str) -> Result<String, &'static str> {
    let mut chars = rest.trim_start().chars();
    let Some(quote @ ('"' | '\'')) = chars.next() else {
        let comment = [" #", "\t#"].iter().filter_map(|mark| rest.find(mark)).min();
        return Ok(rest.split_at(comment.unwrap_or(rest.len())).0.trim().to_owned());
    };
    let mut value = String::new();
    while let Some(c) = chars.next() {
        match c {
            c if c == quote => {
                let tail = chars.as_str().trim_start();
                let ends = tail.is_empty() || tail.starts_with('#');
                return if ends { Ok(value) } else { Err("text follows the closing quote") };
            }
            '\\' if chars.as_str().starts_with([quote, '\\']) => value.extend(chars.next()),
            c => value.push(c),
        }
    }
    Err("a quote is not closed")
}

/// Replaces `${NAME}` and `${NAME:-default}`.
fn expand(mut text: &str, lookup: impl Fn(&str) -> Option<String>) -> String {
    let mut expanded = String::new();
    while let Some((before, rest)) = text.split_once("${")
        && let Some((inside, after)) = rest.split_once('}')
    {
        let (name, default) = inside.split_once(":-").unwrap_or((inside, ""));
        expanded.push_str(before);
        expanded.push_str(&lookup(name).unwrap_or_else(|| default.to_owned()));
        text = after;
    }
    expanded + text
}
