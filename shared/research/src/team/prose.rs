//! Keeping what the model made up from passing as fact.

use jiff::civil::Date;
use xclaw_agent::mask_unchecked;
use xclaw_core::text::abridge;

const MOST_CHARS: usize = 160;
const FIGURE: &str = "〔未核实〕";
const NAME: &str = "〔未核实的名称〕";
/// How listed companies' names often end.
const ENDINGS: [&str; 20] = [
    "股份", "集团", "控股", "科技", "银行", "证券", "药业", "医药", "电子", "电气", "电器", "精工",
    "重工", "实业", "酒业", "矿业", "生物", "环保", "地产", "光电",
];
/// In the two characters before such an ending, any of these makes it an ordinary phrase.
const ORDINARY: &str =
    "的了和与及或在是为对于等但且其该本被将受从向属持购押售冻禁让司投央商型新高费房";

/// Cleans the model's sentences against everything that it was shown.
pub(super) struct Sieve {
    pub evidence: String,
    /// The last day that the evidence can be from.
    pub until: Date,
}

impl Sieve {
    pub(super) fn has_date(&self, date: &str) -> bool {
        date.len() == 10
            && date.parse::<Date>().is_ok_and(|it| it <= self.until)
            && self.evidence.contains(date)
    }

    /// Makes `text` one short line with no markup, link, or price or company from nowhere.
    pub(super) fn clean(&self, text: &mut String) {
        let line = plain(text);
        let line = self.mask_names(&self.mask_codes(&line));
        *text = abridge(&mask_unchecked(&line, &self.evidence, FIGURE), MOST_CHARS).into_owned();
    }

    /// A security's code is five or six digits that open a bracket.
    fn mask_codes(&self, text: &str) -> String {
        let piece = |piece: &str| {
            let code = piece.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
            let rest = piece.strip_prefix(code).unwrap_or_default();
            let ends = rest.starts_with([')', '）'])
                || [".S", ".B", ".H"].iter().any(|it| rest.starts_with(it));
            match matches!(code.len(), 5 | 6) && ends && !self.evidence.contains(code) {
                true => format!("{FIGURE}{rest}"),
                false => piece.to_owned(),
            }
        };
        text.split_inclusive(['(', '（']).map(piece).collect()
    }

    fn mask_names(&self, text: &str) -> String {
        let chars: Vec<_> = text.chars().collect();
        let could_name = |c: &char| ('一'..='鿿').contains(c) && !ORDINARY.contains(*c);
        let names = chars.windows(4).filter(|four| four.iter().take(2).all(could_name));
        names
            .map(String::from_iter)
            .filter(|name| ENDINGS.iter().any(|ending| name.ends_with(ending)))
            .filter(|name| !self.evidence.contains(name))
            .fold(text.to_owned(), |text, name| text.replace(&name, NAME))
    }
}

fn plain(text: &str) -> String {
    let words: Vec<_> = text
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|it| !it.is_empty())
        .collect();
    // The star of `*ST` is no markup: without it, it is a milder warning.
    let line = words.join(" ").replace("**", "").replace("*ST", "＊ST");
    let runs = line.split_inclusive(|c: char| !c.is_ascii_graphic());
    let unlinked = runs.map(|run| match run.contains("://") || run.contains("www.") {
        true => run.trim_start_matches(|c: char| c.is_ascii_graphic()),
        false => run,
    });
    let inert = |c| match c {
        '<' => Some('＜'),
        '>' => Some('＞'),
        '[' => Some('［'),
        ']' => Some('］'),
        '`' | '*' | '#' | '|' => None,
        _ => Some(c),
    };
    unlinked.flat_map(str::chars).filter_map(inert).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn cleaned(text: &str) -> String {
        let (evidence, mut text) = ("东方精工（002611.SZ）收盘 18.20 元".into(), text.to_owned());
        Sieve { evidence, until: Date::MAX }.clean(&mut text);
        text
    }

    #[test]
    fn what_the_evidence_has_and_ordinary_phrases_stay() {
        let text = "东方精工（002611）收于 18.2 元，股东减持股份，公司控股股东质押，属于科技板块";
        assert_eq!(cleaned(text), text);
    }

    #[test]
    fn other_companies_prices_and_links_go() {
        assert_eq!(
            cleaned("聚光科技（300203）收于 18.2 元，止损 8 元\n# 详见https://a.example/x。"),
            "〔未核实的名称〕（〔未核实〕）收于 18.2 元，止损 〔未核实〕 元  详见。"
        );
    }

    #[test]
    fn a_delisting_warning_keeps_its_star() {
        assert_eq!(cleaned("已是 **ST**，可能被 *ST"), "已是 ST，可能被 ＊ST");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

        #[test]
        fn any_text_becomes_one_inert_line(text in "[0-9１.（）<\\[\n:/ 元价万科技东~-]{0,60}") {
            prop_assert!(!cleaned(&text).contains(['\n', '<', '[']), "{}", text);
        }
    }
}
