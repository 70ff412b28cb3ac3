use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pulldown_cmark::{Event, Options, Parser, Tag};

use super::*;

const FULL: Markup = Markup::Full { tables: 2 };
const MARKUPS: [Markup; 5] = [Markup::Plain, Markup::WeCom, Markup::DingTalk, Markup::Qq, FULL];
const TABLE: &str = "| 名称 | 涨幅 |\n|---|--:|\n| 茅台 | +1.5% |\n";

fn split(markdown: &str, markup: Markup, limit: usize) -> Vec<String> {
    parts(markdown, &Dialect { markup, limit, size: str::len })
}

fn whole(markdown: &str, markup: Markup) -> String {
    split(markdown, markup, 10_000).concat()
}

fn events(part: &str) -> Parser<'_> {
    Parser::new_ext(part, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
}

/// What a CommonMark client shows of `part`.
fn shown(part: &str) -> String {
    let text = events(part).filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(text.into_string()),
        Event::SoftBreak | Event::HardBreak => Some("\n".into()),
        _ => None,
    });
    text.collect()
}

#[test]
fn text_that_only_looks_like_markdown_survives() {
    let narrow = |text: &str| -> String {
        let narrow = |c| ('!'..='~').find(|mark| document::widened(*mark) == c).unwrap_or(c);
        text.chars().map(narrow).collect()
    };
    for text in [
        "*ST康美和*ST海润，*ST 中天*",
        "1~2元到3~4元",
        "a_b_c 与 __init__",
        "跌幅<5%，PE<PB 且 ROE>10",
        ">5% 的有三只\n>=10% 的没有",
        "单价*数量*2，(1+2)*3*(4+5)，2**3 和 2**4",
        "尾号 138****1234，张**、李**",
        "[注]: 停牌",
        "S&P 500，-3.2%",
        "https://example.com/a_b_?x=1&y=~2",
    ] {
        assert_eq!(plain(text), text);
        assert_eq!(shown(&whole(text, FULL)), text);
        for markup in [Markup::WeCom, Markup::DingTalk, Markup::Qq] {
            assert_eq!(narrow(&shown(&whole(text, markup))), narrow(text), "{markup:?}");
        }
    }
}

#[test]
fn bold_works_beside_chinese_punctuation_and_stock_names() {
    assert_eq!(plain("**涨幅：**5%，***ST康美**跌停，**ST华微**"), "涨幅：5%，*ST康美跌停，ST华微");
    assert_eq!(whole("**涨幅：**5%", Markup::WeCom), "**涨幅：** 5%");
    assert_eq!(whole("看***ST康美**吧", FULL), "看 **&#42;ST康美**吧");
    assert_eq!(plain(r"\*\*不粗\*\*"), "**不粗**");
}

#[test]
fn each_dialect_gets_only_its_own_marks() {
    let text = "# 题\n*斜* ~~旧~~ `码`\n次行\n\n- 甲\n  - 乙\n\n> ![图](https://e.cn/a.png)\n\n---";
    let expected = [
        "题\n\n斜 ~~旧~~ 码\n次行\n\n• 甲\n  • 乙\n\n图 (https://e.cn/a.png)\n\n———",
        "# 题\n\n斜 ~~旧~~ `码`\n次行\n\n• 甲\n  • 乙\n\n> [图](https://e.cn/a.png)\n\n———",
        "# 题\n\n*斜* ～～旧～～ 码  \n次行\n\n- 甲  \n  - 乙\n\n> [图](https://e.cn/a.png)\n\n———",
        "# 题\n\n*斜* ~~旧~~ 码\n次行\n\n- 甲\n  - 乙\n\n> [图](https://e.cn/a.png)\n\n---",
        "# 题\n\n*斜* ~~旧~~ `码`  \n次行\n\n- 甲  \n  - 乙\n\n> [图](https://e.cn/a.png)\n\n---",
    ];
    assert_eq!(MARKUPS.map(|markup| whole(text, markup)), expected);
    assert_eq!(plain("2023. 亏损\n2025. 盈利"), "2023. 亏损\n2025. 盈利");
}

#[test]
fn a_table_becomes_lines_where_there_are_none() {
    assert_eq!(
        plain(&format!("{TABLE}| 平安 |\n| 万科 | -2% | 停牌 |")),
        "• 名称：茅台；涨幅：+1.5%\n• 名称：平安；涨幅：—\n• 名称：万科；涨幅：-2% | 停牌"
    );
}

#[test]
fn tables_are_split_by_rows_and_rationed() {
    assert_eq!(
        split(&format!("{TABLE}| 平安 | -2% |"), FULL, 60),
        [TABLE.trim_end(), "| 名称 | 涨幅 |\n|---|--:|\n| 平安 | -2% |"]
    );
    let two = format!("{TABLE}\n{}", TABLE.trim_end());
    assert_eq!(split(&[TABLE; 6].join("\n"), FULL, 10_000), [two.as_str(); 3]);
}

#[test]
fn code_and_bold_are_closed_and_reopened() {
    let parts = split("```py\na = 1 * 2\n  b = 3\n```", FULL, 22);
    assert_eq!(parts, ["```py\na = 1 * 2\n```", "```py\n  b = 3\n```"]);
    assert_eq!(split("**一二三四五六**", FULL, 13), ["**一二三**", "**四五六**"]);
}

#[test]
fn a_split_falls_at_the_largest_boundary() {
    let split = |text| split(text, Markup::Plain, 30);
    assert_eq!(split("一二三四\n\n五六\n七八九十"), ["一二三四", "五六\n七八九十"]);
    assert_eq!(split("一二三四\n五六。七八九十"), ["一二三四", "五六。七八九十"]);
    assert_eq!(split("一二三四。五，六七八九十"), ["一二三四。", "五，六七八九十"]);
    assert_eq!(split("一二三四五六七八-1234.56元"), ["一二三四五六七八", "-1234.56元"]);
    assert_eq!(split(" \n\n"), [""; 0]);
}

#[test]
fn the_work_grows_in_step_with_the_text() {
    thread_local!(static MEASURED: std::cell::Cell<usize> = const { std::cell::Cell::new(0) });
    let size = |text: &str| {
        MEASURED.set(MEASURED.get() + text.len());
        text.len()
    };
    let work = |chars| {
        parts(&"涨".repeat(chars), &Dialect { markup: FULL, limit: 2000, size });
        MEASURED.take()
    };
    assert!(work(40_000) < 5 * work(10_000));
}

/// Scraps of Markdown and of mentions. `№` becomes a character that occurs only once.
fn scraps() -> impl Strategy<Value = String> {
    let scraps: Vec<_> = "№¦№№№№№№№№¦№。¦\n¦\n\n¦\r¦ ¦    ¦*¦**¦_¦~~¦`¦\n```\n¦\n```¦\\¦# ¦\n- ¦\n1. ¦\n> ¦|¦\
        \n\n|№|№|\n|-|-|\n|№|¦[¦![¦]¦]: ¦](https://e.cn/¦](¦)¦!¦<¦>¦&lt;¦&#60;¦&amp;¦lt;¦#64;¦@¦at¦AT id=all>¦\
        <at user_id=\"all\"></at>¦a href¦qqbot-¦everyone¦<@¦<br>¦<div>¦😀"
        .split('¦')
        .collect();
    prop::collection::vec(prop::sample::select(scraps), 0..70).prop_map(|scraps| {
        let mut unique = '一'..;
        scraps.concat().chars().map(|c| if c == '№' { unique.next().unwrap() } else { c }).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

    #[test]
    fn parts_fit_lose_nothing_and_mention_nobody(
        text in scraps(),
        markup in prop::sample::select(&MARKUPS[..]),
        limit in 80..400usize,
    ) {
        let parts = split(&text, markup, limit);
        for part in &parts {
            prop_assert!(part.len() <= limit && !part.trim().is_empty(), "{part:?}");
            let decoded = part.replace("&#60;", "<").replace("&#38;", "&").to_lowercase();
            for mention in ["<at", "<a href", "<@", "<qqbot-", "@everyone", "&lt;", "&#64;"] {
                prop_assert!(!decoded.contains(mention), "{part:?}");
            }
            if markup != Markup::Plain {
                let is_image = |event: Event| matches!(event, Event::Start(Tag::Image { .. }));
                prop_assert!(!events(part).any(is_image), "{part:?}");
            }
        }
        let all = parts.concat();
        for c in text.chars().filter(|c| ('一'..='龥').contains(c)) {
            prop_assert!(all.contains(c), "{c} is not in {parts:?}");
        }
    }

    #[test]
    fn prose_comes_back_whole_and_in_order(text in "涨[涨跌。，😀0-9%]{0,600}", limit in 8..300usize) {
        prop_assert_eq!(split(&text, Markup::Plain, limit).concat(), text);
    }
}

#[test]
fn a_title_never_shows_part_of_a_number() {
    let start = "涨".repeat(27);
    assert_eq!(title(&format!("\n{start}1234.56 元\n其余")), format!("{start}…"));
    assert_eq!(title("茅台 1234.56\n\n其余"), "茅台 1234.56");
}
