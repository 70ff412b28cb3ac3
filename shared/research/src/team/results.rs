//! What each analyst must hand in, and how it is read.

use rust_decimal::Decimal;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::prose::Sieve;
use crate::call::Action;

const MOST_ITEMS: usize = 4;

/// An analyst's typed result.
pub(super) trait Report: DeserializeOwned {
    /// The fields that must not be blank.
    const SENTENCES: &[&str] = &["summary"];

    fn sift(&mut self, sieve: &Sieve);
}

/// Reads the JSON object in `answer`, which may stand in a code fence or among other words.
/// The error is for the model.
pub(super) fn read<R: Report>(
    answer: &str,
    is_subject: impl Fn(&str) -> bool,
) -> Result<R, String> {
    let objects = answer.match_indices('{').take(20).filter_map(|(at, _)| {
        let mut values = serde_json::Deserializer::from_str(answer.get(at..)?).into_iter();
        values.next()?.ok().filter(|it: &serde_json::Value| it.get("summary").is_some())
    });
    let object = objects.into_iter().next().ok_or("没有找到含 summary 的完整 JSON 对象")?;
    if !object["subject"].as_str().is_some_and(is_subject) {
        return Err("subject 须照抄问题里的证券名称，不要分析别的公司".into());
    }
    let is_blank = |field: &str| object[field].as_str().is_some_and(|it| it.trim().is_empty());
    if let Some(field) = R::SENTENCES.iter().find(|field| is_blank(field)) {
        return Err(format!("{field} 不能为空"));
    }
    serde_path_to_error::deserialize(object).map_err(|error| error.to_string())
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "u8")]
pub(super) struct Percent(pub u8);

impl TryFrom<u8> for Percent {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        if number <= 100 { Ok(Self(number)) } else { Err("须是 0 到 100 的整数") }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Point {
    pub date: Option<String>,
    pub text: String,
}

fn sift_points(points: &mut Vec<Point>, sieve: &Sieve) {
    points.truncate(MOST_ITEMS);
    for point in points {
        point.date = point.date.take().filter(|date| sieve.has_date(date));
        sieve.clean(&mut point.text);
    }
}

/// The technical, intelligence and strategy analysts' result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct View {
    pub action: Action,
    pub confidence: Percent,
    pub summary: String,
    #[serde(default)]
    pub points: Vec<Point>,
}

impl Report for View {
    fn sift(&mut self, sieve: &Sieve) {
        sieve.clean(&mut self.summary);
        sift_points(&mut self.points, sieve);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Level {
    Low,
    Medium,
    High,
}

/// Neither `level` nor `veto` has a default: silence is no all-clear.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Risk {
    pub level: Level,
    pub veto: bool,
    pub summary: String,
    #[serde(default)]
    pub points: Vec<Point>,
}

impl Risk {
    pub(super) fn objects(&self) -> bool {
        self.veto || self.level == Level::High
    }

    /// Risks that could not be looked into are not low.
    pub(super) fn lacking(self, gaps: &[String]) -> Self {
        match self.level {
            Level::Low if !gaps.is_empty() => Self { level: Level::Medium, ..self },
            _ => self,
        }
    }
}

impl Report for Risk {
    fn sift(&mut self, sieve: &Sieve) {
        sieve.clean(&mut self.summary);
        sift_points(&mut self.points, sieve);
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Decision {
    pub action: Action,
    pub confidence: Percent,
    pub summary: String,
    pub for_holders: String,
    pub for_others: String,
    pub entry: Option<Decimal>,
    pub stop: Option<Decimal>,
    pub target: Option<Decimal>,
    pub overturn: Vec<String>,
    #[serde(default)]
    pub checklist: Vec<String>,
    /// Only an analyst who works alone gives these two.
    #[serde(default)]
    pub points: Vec<Point>,
    pub risk: Option<Risk>,
}

impl Report for Decision {
    const SENTENCES: &[&str] = &["summary", "for_holders", "for_others"];

    fn sift(&mut self, sieve: &Sieve) {
        self.overturn.truncate(MOST_ITEMS);
        self.checklist.truncate(MOST_ITEMS);
        let lines = [&mut self.summary, &mut self.for_holders, &mut self.for_others];
        for line in lines.into_iter().chain(&mut self.overturn).chain(&mut self.checklist) {
            sieve.clean(line);
        }
        sift_points(&mut self.points, sieve);
        self.risk.iter_mut().for_each(|risk| risk.sift(sieve));
    }
}

/// The portfolio analyst's result.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Fit {
    pub summary: String,
    pub max_position_pct: Percent,
}

impl Report for Fit {
    fn sift(&mut self, sieve: &Sieve) {
        sieve.clean(&mut self.summary);
    }
}
