//! Text that the Markdown parser must not see.

/// Noncharacters, which stand in for `>` and `[` while the parser reads.
const GREATER: char = '\u{fdd0}';
const BRACKET: char = '\u{fdd1}';

/// Hides what the parser would swallow at the start of a line: the sign of `>5%`, which it takes
/// for a quote, and all of `[注]: 停牌`, which it takes for a link's definition.
pub(super) fn shield(markdown: &str) -> String {
    let mut source = String::new();
    for line in markdown.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r')) {
        let mut at_start = true;
        for (at, c) in line.char_indices() {
            let rest = line.split_at(at + c.len_utf8()).1;
            let is_figure = || {
                let unsigned = rest.strip_prefix(['-', '+', '¥', '￥', '$']).unwrap_or(rest);
                unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '=')
            };
            let defines = || rest.split_once(']').is_none_or(|(_, rest)| rest.starts_with(':'));
            let c = match c {
                '>' if at_start && is_figure() => GREATER,
                '[' if at_start && defines() => BRACKET,
                c => c,
            };
            at_start &= c.is_ascii_digit() || " \t>-+*.)".contains(c);
            source.push(c);
        }
        source.push('\n');
    }
    source
}

pub(super) fn unshield(text: &str) -> String {
    text.replace(GREATER, ">").replace(BRACKET, "[")
}
