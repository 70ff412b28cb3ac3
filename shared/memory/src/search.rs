//! Similarity by character n-grams, which needs neither a dictionary nor a model.

use jiff::Timestamp;
use jiff::tz::Offset;
use xclaw_core::text;

use crate::wording::fold;

const QUERY_CHARS: usize = 500;
/// The share of a query's fragments that finds a text by itself, as 招行 finds 招商银行.
const ENOUGH_FRAGMENTS: f64 = 0.7;
const SIEVE_BITS: u32 = 14;

/// When something was said, in Beijing time.
pub fn minute(at: Timestamp) -> String {
    Offset::constant(8).to_datetime(at).strftime("%F %R").to_string()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// One Chinese character, or three letters of a word.
    Fragment,
    /// Two neighbouring Chinese characters, a word or a number.
    Term,
}

/// Something to look for among texts.
pub struct Query {
    /// Sorted, with no repeats.
    grams: Vec<(u64, Kind)>,
    /// Turns most other grams away without a search.
    sieve: Vec<bool>,
}

impl Query {
    pub fn new(query: &str) -> Self {
        let (mut grams, mut sieve) = (Vec::new(), vec![false; 1 << SIEVE_BITS]);
        each_gram(text::split_at_char(query, QUERY_CHARS).0, |gram, kind| {
            grams.push((gram, kind));
            sieve[hole(gram)] = true;
        });
        grams.sort_unstable();
        grams.dedup();
        Self { grams, sieve }
    }

    /// The score, from 0 to 1, and the place of each document that matches: best first, and in the
    /// order given among equals. Grams that few documents have count for more.
    pub fn rank<'a, const FIELDS: usize>(
        &self,
        documents: impl Iterator<Item = [&'a str; FIELDS]>,
    ) -> Vec<(f64, usize)> {
        let mut having = vec![0.0; self.grams.len()];
        let (mut count, mut matches) = (0.0, Vec::new());
        for (place, fields) in documents.enumerate() {
            let (shared, length) = self.shared_with(&fields);
            count += 1.0;
            shared.iter().for_each(|&gram| having[gram] += 1.0);
            if self.is_met_by(&shared) {
                matches.push((place, shared, length));
            }
        }
        let weigh = |(&(_, kind), having): (&(u64, Kind), f64)| {
            let rarity = f64::ln(1.0 + count / having.max(1.0));
            if kind == Kind::Term { 2.0 * rarity } else { rarity }
        };
        let weights: Vec<_> = self.grams.iter().zip(having).map(weigh).collect();
        let whole: f64 = weights.iter().sum();
        let score = |(place, shared, length): (usize, Vec<usize>, usize)| {
            let coverage = shared.iter().map(|&gram| weights[gram]).sum::<f64>() / whole;
            // A cosine would bury a short query's match in a long text, so length only breaks near ties.
            let density = shared.len() as f64 / length as f64;
            (coverage * (0.8 + 0.2 * density.sqrt()), place)
        };
        let mut ranked: Vec<_> = matches.into_iter().map(score).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked
    }

    /// Which of the query's grams `fields` have, and how many grams they have in all.
    fn shared_with(&self, fields: &[&str]) -> (Vec<usize>, usize) {
        let (mut shared, mut length) = (Vec::new(), 0);
        for field in fields {
            each_gram(field, |gram, kind| {
                length += 1;
                if self.sieve[hole(gram)] {
                    shared.extend(self.grams.binary_search(&(gram, kind)));
                }
            });
        }
        shared.sort_unstable();
        shared.dedup();
        (shared, length)
    }

    fn is_met_by(&self, shared: &[usize]) -> bool {
        let fragments = || self.grams.iter().filter(|(_, kind)| *kind == Kind::Fragment).count();
        shared.iter().any(|&gram| self.grams[gram].1 == Kind::Term)
            || !shared.is_empty() && shared.len() as f64 >= ENOUGH_FRAGMENTS * fragments() as f64
    }
}

fn hole(gram: u64) -> usize {
    (gram >> (u64::BITS - SIEVE_BITS)) as usize
}

fn mix(hash: u64, c: char) -> u64 {
    (hash.rotate_left(23) ^ u64::from(c)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Gives each gram's hash. Numbers count only whole: 180 has nothing to do with 1800.
fn each_gram(text: &str, mut take: impl FnMut(u64, Kind)) {
    let (mut word, mut second_last, mut last) = (None, ' ', ' ');
    for c in text.chars().map(fold).chain([' ']) {
        let letters = c.is_ascii_alphabetic() && last.is_ascii_alphabetic();
        let goes_on = letters || c.is_ascii_digit() && last.is_ascii_digit();
        if !goes_on && let Some(word) = word.take() {
            take(word, Kind::Term);
        }
        if c.is_ascii_alphanumeric() {
            word = Some(mix(word.unwrap_or(0), c));
            if letters && second_last.is_ascii_alphabetic() {
                take(mix(mix(mix(0, second_last), last), c), Kind::Fragment);
            }
        } else if is_wide(c) {
            take(mix(0, c), Kind::Fragment);
            if is_wide(last) {
                take(mix(mix(0, last), c), Kind::Term);
            }
        }
        (second_last, last) = (last, c);
    }
}

fn is_wide(c: char) -> bool {
    matches!(c, '\u{4e00}'..='\u{9fff}') || !c.is_ascii() && c.is_alphanumeric()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn found<'a>(query: &str, texts: &[&'a str]) -> Vec<&'a str> {
        let ranked = Query::new(query).rank(texts.iter().map(|text| [*text]));
        ranked.into_iter().map(|(_, place)| texts[place]).collect()
    }

    #[test]
    fn short_and_mixed_queries_find_their_text_and_no_other() {
        let texts = [
            "长期持有贵州茅台",
            "台积电太贵",
            "招商银行分红稳定",
            "AAPL跌到180就买",
            "A value investor",
        ];
        for (query, expected) in
            [("茅台", 0), ("茅", 0), ("招行", 2), ("ａａｐｌ 怎么买", 3), ("180", 3), ("invest", 4)]
        {
            assert_eq!(found(query, &texts), [texts[expected]], "{query}");
        }
        for query in ["1800", "天气", "", "？！"] {
            assert_eq!(found(query, &texts), [""; 0], "{query}");
        }
    }

    #[test]
    fn a_rare_word_outweighs_a_common_one() {
        let texts = ["平安止损", "招行止损", "腾讯止损", "茅台很好"];
        assert_eq!(found("茅台 止损", &texts)[0], "茅台很好");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

        #[test]
        fn any_stretch_of_a_chinese_text_finds_it(
            texts in prop::collection::vec("[一-丯]{1,30}", 1..10), start in 0..30_usize, length in 1..5_usize,
        ) {
            let start = start % texts[0].chars().count();
            let query: String = texts[0].chars().skip(start).take(length).collect();
            let texts: Vec<_> = texts.iter().map(String::as_str).collect();
            prop_assert!(found(&query, &texts).contains(&texts[0]));
        }

        #[test]
        fn scores_fall_from_one_to_zero_whatever_the_width_or_case(
            query in "[a-c茅台股1 ，📈]{0,8}", texts in prop::collection::vec("[a-cA茅台股12 .]{0,12}|\\PC{0,9}", 0..10),
        ) {
            let rank = |query: &str| Query::new(query).rank(texts.iter().map(|text| [text.as_str()]));
            let ranked = rank(&query);
            prop_assert!(ranked.iter().all(|(score, _)| *score > 0.0 && *score <= 1.0 + 1e-9));
            prop_assert!(ranked.is_sorted_by(|a, b| a.0 >= b.0));
            prop_assert_eq!(rank(&query.to_uppercase().replace('1', "１")), ranked);
        }
    }
}
