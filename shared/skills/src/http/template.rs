//! `{{argument}}` and `$VARIABLE` in a skill's own text. It is read once, so what is put in is
//! never read as a template.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Piece<'a> {
    Text(&'a str),
    Variable(&'a str),
    Argument {
        name: &'a str,
        /// With `|json`: in a body, it keeps its type.
        typed: bool,
        written: &'a str,
    },
}

pub(super) fn pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let (piece, length) = argument(rest).or_else(|| variable(rest)).or_else(|| text(rest))?;
        rest = rest.get(length..)?;
        Some(piece)
    })
}

fn argument(text: &str) -> Option<(Piece<'_>, usize)> {
    let inside = text.strip_prefix("{{")?;
    let inside = inside
        .split(['{', '}'])
        .next()
        .filter(|it| inside.split_at(it.len()).1.starts_with("}}"))?;
    let (name, filter) =
        inside.split_once('|').map_or((inside, None), |it| (it.0, Some(it.1.trim())));
    let (name, written) = (name.trim(), text.get(..inside.len() + 4)?);
    let is_name =
        !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    let piece = Piece::Argument { name, typed: filter.is_some(), written };
    (is_name && matches!(filter, None | Some("json"))).then_some((piece, written.len()))
}

fn variable(text: &str) -> Option<(Piece<'_>, usize)> {
    let rest = text.strip_prefix('$')?;
    if rest.starts_with('$') {
        return Some((Piece::Text("$"), 2));
    }
    let braced = rest.strip_prefix('{');
    let rest = braced.unwrap_or(rest);
    let name = rest.split(|c: char| !matches!(c, 'A'..='Z' | '0'..='9' | '_')).next()?;
    let is_closed = braced.is_none() || rest.split_at(name.len()).1.starts_with('}');
    let length = name.len() + if braced.is_some() { 3 } else { 1 };
    (is_closed && name.starts_with(|c: char| !c.is_ascii_digit()))
        .then_some((Piece::Variable(name), length))
}

fn text(text: &str) -> Option<(Piece<'_>, usize)> {
    let next = text.char_indices().skip(1).find(|(_, c)| matches!(c, '{' | '$'));
    let (run, _) = text.split_at(next.map_or(text.len(), |(at, _)| at));
    (!run.is_empty()).then_some((Piece::Text(run), run.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_placeholders_count() {
        let shown =
            pieces("价$5 $a ${A}b $$B $C_1{{ x }}{{{y|json}}} {{z|upper}} ${D {{").map(|piece| {
                match piece {
                    Piece::Text(text) => text.to_owned(),
                    Piece::Variable(name) => format!("<{name}>"),
                    Piece::Argument { name, typed, .. } => format!("[{name} {typed}]"),
                }
            });
        assert_eq!(
            shown.collect::<String>(),
            "价$5 $a <A>b $B <C_1>[x false]{[y true]} {{z|upper}} ${D {{"
        );
    }
}
