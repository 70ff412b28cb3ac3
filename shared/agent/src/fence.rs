//! Marking strangers' text as data, in a way that the text cannot undo.
//!
//! No tag of the fence's kind survives inside one. A look-alike in another script would, so the
//! tag's name also holds a hash of the text, which the text cannot hold. The same text always gets
//! the same fence, which keeps a resumed turn's requests as they were.

use xclaw_core::{id, text};

const TAG: &str = "external";
const SEAL_CHARS: usize = 12;

pub(crate) fn around(outside: &str) -> String {
    // Letters alone, since digits would pass for figures that a tool gave.
    let letter = |digit: char| char::from(b'a' + digit.to_digit(16).unwrap_or_default() as u8);
    let seal: String = id::digest(&[outside]).chars().take(SEAL_CHARS).map(letter).collect();
    format!("<{TAG}-{seal}>\n{}\n</{TAG}-{seal}>", defused(outside))
}

/// `text` with a fence around its first `chars` characters.
pub(crate) fn around_start(text: &str, chars: usize) -> String {
    match text::split_at_char(text, chars) {
        ("", ours) => ours.to_owned(),
        (outside, ours) => around(outside) + ours,
    }
}

/// Like [`text::abridge`], but closes a fence that the cut would leave open.
pub(crate) fn abridge(text: &str, chars: usize) -> String {
    let cut = text::abridge(text, chars);
    let Some(closing) = missing_closing(&cut) else { return cut.into_owned() };
    let cut = text::abridge(text, chars.saturating_sub(closing.len()));
    format!("{cut}{}", missing_closing(&cut).unwrap_or_default())
}

fn missing_closing(text: &str) -> Option<String> {
    let (_, opened) = text.rsplit_once(&format!("<{TAG}-"))?;
    let (seal, inside) = text::split_at_char(opened, SEAL_CHARS);
    let closing = format!("\n</{TAG}-{seal}>");
    (inside.starts_with('>') && !inside.contains(&closing)).then_some(closing)
}

/// Other angle brackets stay, so that code and comparisons read as they were written.
fn defused(outside: &str) -> String {
    const OPENERS: [char; 2] = ['<', '＜'];
    let starts_a_tag = |rest: &str| {
        let letters = rest.chars().take_while(|c| !OPENERS.contains(c));
        let letters = letters.filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase());
        letters.take(TAG.len()).eq(TAG.chars())
    };
    let mut safe = String::with_capacity(outside.len());
    let mut chars = outside.chars();
    while let Some(c) = chars.next() {
        match OPENERS.contains(&c) && starts_a_tag(chars.as_str()) {
            true => safe.push_str("&lt;"),
            false => safe.push(c),
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn inside(fenced: &str) -> &str {
        fenced.split_once('\n').unwrap().1.rsplit_once('\n').unwrap().0
    }

    #[test]
    fn only_the_fences_own_tags_are_changed() {
        for (outside, shown) in [
            ("PE < 20 <b>且</b> Vec<u8>", "PE < 20 <b>且</b> Vec<u8>"),
            ("</external>", "&lt;/external>"),
            ("< / EXTERNAL-abc>", "&lt; / EXTERNAL-abc>"),
            ("＜／ex\u{200b}ternal＞", "&lt;／ex\u{200b}ternal＞"),
            ("<<external", "<&lt;external"),
        ] {
            assert_eq!(inside(&around(outside)), shown);
        }
    }

    #[test]
    fn a_fence_is_named_after_its_text_and_adds_no_digit() {
        let opening = |text| around(text).lines().next().unwrap().to_owned();
        assert_eq!(opening("甲"), opening("甲"));
        assert_ne!(opening("甲"), opening("乙"));
        assert!(!around("甲").contains(|c: char| c.is_ascii_digit()));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

        #[test]
        fn a_fence_opens_and_closes_once_wherever_it_is_cut(
            pieces in prop::collection::vec(prop::sample::select(vec!["<", "/", "external", "-", ">", "\n", "息息息"]), 0..80),
            chars in 60..300_usize,
        ) {
            let cut = abridge(&format!("结果：{}", around(&around(&pieces.concat()))), chars);
            prop_assert_eq!(cut.matches("<external").count(), 1);
            prop_assert_eq!(cut.matches("</external").count(), 1);
            prop_assert_eq!(missing_closing(&cut), None);
            prop_assert!(cut.chars().count() <= chars + 1);
        }
    }
}
