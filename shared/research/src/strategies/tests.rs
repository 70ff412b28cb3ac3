use serde_json::json;
use xclaw_core::ports::BlobKey;
use xclaw_finance::Bar;
use xclaw_testkit::model::ModelServer;

use super::file::Strategy;
use super::studies::tests::path;
use super::weights::{Weight, tally};
use super::*;
use crate::call::Vote;
use crate::dossier::Dossier;
use crate::record::Form;
use crate::rig::Rig;

const MINE: &str = "name: mine
display_name: 我的策略
description: 试验
category: trend
required_tools:
  - analyze_trend
instructions: |
  回踩买入。
  破位卖出。
";

/// With 600519 in a steady rise that beats the index.
async fn rig(settings: serde_json::Value) -> Rig {
    let rig =
        Rig::with("2025-03-03T17:00:00+08:00", ModelServer::scripted(Vec::new()).await, settings)
            .await;
    save(&rig, "600519.SH.csv", &path(10.0, &[(60, 16.0)]));
    save(&rig, "000300.SH.csv", &path(100.0, &[(60, 110.0)]));
    rig
}

fn save(rig: &Rig, name: &str, bars: &[Bar]) {
    let row = |Bar { date, open, high, low, close, .. }: &Bar| {
        format!("{date},{open:.2},{high:.2},{low:.2},{close:.2},1000\n")
    };
    let rows: String = bars.iter().map(row).collect();
    rig.save(name, format!("date,open,high,low,close,volume\n{rows}"));
}

async fn select(rig: &Rig, as_of: Option<&str>) -> Selection {
    let as_of = as_of.map(|day| day.parse().unwrap());
    let dossier = Dossier::open(&rig.research, "600519", as_of).await.unwrap();
    rig.research.select_strategies(&dossier).await
}

fn names(selection: &Selection) -> Vec<&str> {
    selection.briefs.iter().map(|brief| brief.name.as_str()).collect()
}

fn vote(action: Action, confidence: u8) -> Vote {
    Vote { strategy: "trend_following".into(), action, confidence }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = Strategy::read("a", MINE.as_bytes()).unwrap();
    assert_eq!(
        (clean.title(), clean.instructions.as_str()),
        ("我的策略", "回踩买入。\n破位卖出。")
    );
    let texts =
        [format!("\u{feff}{MINE}"), MINE.replace('\n', " \r\n"), MINE.replace(": t", ":\u{a0}Ｔ")];
    for text in texts {
        assert_eq!(Strategy::read("a", text.as_bytes()).unwrap(), clean);
    }
    let gbk = Strategy::read("a", b"name: a\ninstructions: \xc2\xf2\xc8\xeb").unwrap();
    assert_eq!(gbk.instructions, "买入");
}

#[test]
fn all_means_all_among_other_names_too() {
    let (library, names) = (Library::built_in(), ["缠论", "ALL", "nope"].map(String::from));
    let (found, unknown) = library.listed(&names);
    assert_eq!((found.len(), unknown), (11, vec!["nope"]));
}

#[test]
fn a_list_that_was_left_empty_is_no_fault() {
    let text = MINE.replace("  - analyze_trend\n", "regimes:\npairs:\n");
    assert!(Strategy::read("a", text.as_bytes()).unwrap().required_tools.is_empty());
}

#[test]
fn a_fault_is_reported_with_its_line() {
    for (right, wrong, line, why) in [
        ("category: trend", "category: trned", 4, "trned"),
        ("category: ", "category：", 4, "full-width"),
        ("name: mine", "name: a/b", 1, "letters"),
        ("description: 试验", "description: a: b", 3, ""),
        ("description: 试验", "pairs: [[600519, 五粮液]]", 3, ""),
    ] {
        let problem = Strategy::read("a.yaml", MINE.replace(right, wrong).as_bytes()).unwrap_err();
        let text = problem.to_string();
        assert!(
            text.starts_with(&format!("a.yaml, line {line}: ")) && text.contains(why),
            "{text}"
        );
    }
}

#[tokio::test]
async fn users_files_merge_reload_and_fail_alone() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let rig = rig(json!({"agent_strategy_dir": folder.path()})).await;
    assert_eq!(rig.research.check_strategies().await, (11, Vec::new()));

    let key = BlobKey::new("strategies/a.yaml").unwrap();
    rig.research.0.blobs.put(&key, MINE.into()).await.unwrap();
    write("b.YML", &MINE.replace("mine", "breakout").replace("analyze_trend", "bash"));
    write("c.yaml", "name: c\ncategory: [\n");
    write("d.yaml", &MINE.replace("mine", "breakout"));
    write("._b.yaml", "\0");
    let (count, problems) = rig.research.check_strategies().await;
    assert_eq!((count, problems.len()), (12, 3), "{problems:?}");
    assert_eq!(problems[0], "b.YML: there is no tool `bash`; the strategy runs without it");
    assert!(problems[1].starts_with("c.yaml, line "));
    assert_eq!(problems[2], "d.yaml: b.YML already has the name `breakout`");
    let selection = select(&rig, None).await;
    assert_eq!(names(&selection), ["breakout", "mine", "trend_following"]);
    assert_eq!((selection.problems.len(), selection.briefs[0].tools.len()), (3, 0));

    write("mine.yaml", &MINE.replace("回踩", "放量"));
    assert_eq!(select(&rig, None).await.briefs[1].instructions, "放量买入。\n破位卖出。");
}

#[tokio::test]
async fn the_router_takes_the_regimes_strategies_with_the_clearest_signals() {
    let rig = rig(json!({})).await;
    let selection = select(&rig, None).await;
    assert_eq!(selection.regime, "上升趋势（相对 MA60：MA20 +15.3%，收盘 +22.6%）");
    assert_eq!(names(&selection), ["trend_following", "momentum", "breakout"]);
    let evidence = &selection.briefs[1].evidence;
    assert!(evidence.contains("60 日收益 +60.0%，相对沪深300 +50.0 个百分点"), "{evidence}");

    let before_the_rise = select(&rig, Some("2024-04-05")).await;
    assert_eq!(names(&before_the_rise), ["box_oscillation", "value_investing", "mean_reversion"]);
}

#[tokio::test]
async fn a_manual_list_is_followed_whatever_the_regime() {
    let listed = ["box_oscillation", "chan_theory", "缠论", "nope", "pairs_trading", "momentum"];
    let rig = rig(json!({"agent_strategy_routing": "manual", "agent_skills": listed})).await;
    let selection = select(&rig, None).await;
    assert_eq!(names(&selection), ["box_oscillation", "chanlun", "pairs_trading", "momentum"]);
    assert!(selection.briefs[2].evidence.contains("对手 000858.SZ"));
    assert_eq!(selection.problems, ["策略配置 agent_skills 有误：there is no strategy `nope`"]);
}

#[tokio::test]
async fn a_scan_gives_signals_and_levels_with_no_model() {
    let rig = rig(json!({})).await;
    let scan = rig.run("strategy_scan", json!({"symbol": "600519", "output_mode": "full"})).await;
    assert!(
        scan.text.contains("趋势跟踪：已触发；买入区间 15.71 至 16.0，止损 14.85，目标 18.3"),
        "{}",
        scan.text
    );
    assert_eq!(
        scan.data["valuable_strategies"],
        json!(["trend_following", "breakout", "momentum"])
    );
    let row = &scan.data["strategies"][0];
    assert_eq!((&row["bias_score"], &row["stop_loss"]), (&json!(85), &json!(14.85)));

    let unknown = rig.run("strategy_scan", json!({"symbol": "600519", "strategies": ["x"]})).await;
    assert!(!unknown.ok && unknown.text.starts_with("没有策略 x。可用：trend_following"));
    save(&rig, "600000.SH.csv", &path(10.0, &[])[..60]);
    let short = rig.run("strategy_scan", json!({"symbol": "600000"})).await;
    assert_eq!(short.text, "600000.SH 只有 60 根已收盘的日线，扫描至少需要 61 根。");
}

#[test]
fn a_weight_needs_enough_evidence() {
    let form = |votes, hits| Weight::of_form(Form { votes, hits }).map(|weight| weight.value);
    assert_eq!([form(19, 19), form(20, 15), form(980, 0)], [None, Some(1.25), Some(0.5)]);
    let tested = |trades, sharpe| Weight::of_backtest(trades, sharpe).map(|weight| weight.value);
    assert_eq!([tested(4, 3.0), tested(5, 3.0), tested(5, -0.5)], [None, Some(1.25), Some(0.875)]);
}

#[test]
fn weights_can_decide_between_opposed_votes() {
    let (buy, sell) = (vote(Action::Buy, 80), vote(Action::Sell, 80));
    let weight = |value| Weight { value, basis: "据".into() };
    let of = |a, b, first, second| tally(&[("甲", a, weight(first)), ("乙", b, weight(second))]);
    assert_eq!(of(&buy, &sell, 1.0, 1.0).action, Action::Watch);
    assert_eq!(of(&buy, &sell, 0.5, 1.5).action, Action::Sell);
    assert_eq!(
        of(&buy, &sell, 1.5, 0.5).text,
        "策略合议：买入（得分 +40，达到 ±35 才有方向）
- 甲：买入，信心 80，权重 1.50（据）
- 乙：卖出，信心 80，权重 0.50（据）"
    );
    let (mild, hold) = (vote(Action::Buy, 50), vote(Action::Hold, 90));
    assert_eq!(of(&mild, &hold, 1.0, 1.0).action, Action::Hold);
}

#[tokio::test]
async fn a_backtest_weighs_only_on_what_was_known() {
    let rig = rig(json!({})).await;
    save(&rig, "600519.SH.csv", &path(10.0, &[(18, 14.0), (18, 10.0)].repeat(6)));
    for (as_of, basis) in [(None, "回测 6 笔"), (Some("2024-09-02"), "权重 1.00（等权，样本不足）")]
    {
        let as_of = as_of.map(|day| day.parse().unwrap());
        let dossier = Dossier::open(&rig.research, "600519", as_of).await.unwrap();
        let consensus = rig.research.weigh(&dossier, &[vote(Action::Buy, 70)]).await;
        let text = consensus.unwrap().unwrap().text;
        assert!(text.contains(basis), "{text}");
    }
}
