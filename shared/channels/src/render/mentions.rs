//! Keeping a text from mentioning anyone.

use super::document::{Glyph, begins, widened};

/// `<a` covers Feishu's `<at` and WeCom's `<a href`. The entities could spell any of the others.
const OPENINGS: [&str; 8] = ["<a", "<@", "<qqbot", "@everyone", "@_all", "&#", "&lt;", "&commat;"];

/// Works on decoded characters and across styles, so neither an escape nor a mark can hide one.
pub(super) fn defuse(line: &mut [Glyph]) {
    for at in 0..line.len() {
        let rest = &line[at..];
        let is_all =
            begins(rest, "@all") && !rest.get(4).is_some_and(|next| next.c.is_ascii_alphabetic());
        if is_all || OPENINGS.iter().any(|opening| begins(rest, opening)) {
            line[at].c = widened(line[at].c);
        }
    }
}

/// A link's target, with nothing left that could end the link or mention anyone.
pub(super) fn address(target: &str) -> String {
    let mut safe = String::new();
    for c in target.chars() {
        match c.is_ascii_control() || " <>()[]\\|`\"@;*".contains(c) {
            true => safe.push_str(&format!("%{:02X}", u32::from(c))),
            false => safe.push(c),
        }
    }
    safe
}
