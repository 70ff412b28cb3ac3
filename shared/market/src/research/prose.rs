//! Strangers' text, made fit to show as data on one line.

use xclaw_core::text::{abridge, split_at_char};

/// Far more than any field keeps, so that a huge one costs little.
const READ_CHARS: usize = 4_000;

/// At most `chars` characters and an ellipsis, or `None` when nothing is left.
pub(super) fn clean(text: &str, chars: usize) -> Option<String> {
    let text = html_escape::decode_html_entities(split_at_char(text, READ_CHARS).0);
    let text: String = without_tags(&text).chars().filter_map(inert).collect();
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    (!text.is_empty()).then(|| abridge(&text, chars).into())
}

/// Brackets around anything else are kept: titles quote documents as `<公司章程>`.
fn without_tags(text: &str) -> String {
    let mut pieces = text.split('<');
    let mut kept = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let tag = piece.starts_with(|c: char| c.is_ascii_alphabetic() || matches!(c, '/' | '!'));
        match piece.split_once('>') {
            Some((_, rest)) if tag => kept.push_str(rest),
            _ => kept.extend(["<", piece]),
        }
    }
    kept
}

/// Leaves nothing that hides or reorders text, or that a chat client renders as a link or a tag.
fn inert(c: char) -> Option<char> {
    match c {
        '<' => Some('＜'),
        '>' => Some('＞'),
        '[' => Some('［'),
        ']' => Some('］'),
        '`' => Some('\''),
        _ if c.is_whitespace() => Some(' '),
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' => {
            None
        }
        '\u{feff}' | '\u{e0000}'..='\u{e007f}' => None,
        _ => (!c.is_control()).then_some(c),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn markup_goes_and_the_words_stay() {
        for (text, expected) in [
            ("<em>样例</em>股份&nbsp;涨停", Some("样例股份 涨停")),
            ("A &amp; B&#39;s &lt;b&gt;plan&lt;/b&gt;", Some("A & B's plan")),
            ("修订<公司章程>，PE<10", Some("修订＜公司章程＞，PE＜10")),
            ("一\r\n\n二\u{202e}\u{1b}\u{e0041}三", Some("一 二三")),
            ("![图](http://a.example)", Some("!［图］(http://a.example)")),
            (" <br/> ", None),
        ] {
            assert_eq!(clean(text, 40).as_deref(), expected);
        }
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(3),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn any_text_becomes_one_bounded_line(
            text in "(<|>|/|b|&lt;|&#10;|&#x1b;|&|;|\n|息|\\PC){0,60}",
            chars in 1..30usize,
        ) {
            let line = clean(&text, chars).unwrap_or_default();
            prop_assert!(line.chars().count() <= chars + 1);
            prop_assert!(!line.contains(|c: char| c.is_control() || c == '<' || c == '>'));
        }
    }
}
