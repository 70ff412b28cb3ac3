//! Tasks as people, programs and the model are told of them.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use minijinja::context;
use minijinja::value::Serde;
use serde_json::{Value, json};
use xclaw_agent::{Ending, Output, ToolError};
use xclaw_core::repo::tasks::{Kind, Run, RunState, Status, Task, Trigger};
use xclaw_finance::Certainty;

use super::Rule;
use super::history::MOST_FAILURES;
use crate::{Jobs, layout};

const TIMES_SHOWN: usize = 3;

impl Jobs {
    /// The zone that a task's times are told in.
    pub(super) fn zone_of(&self, task: &Task) -> TimeZone {
        let own = match &task.trigger {
            Trigger::Cron { zone, .. } => Rule::zone(zone).ok(),
            Trigger::Once { .. } => None,
        };
        own.unwrap_or_else(|| self.0.settings.timezone.clone())
    }

    /// Says what was done to `task`, and when it runs next.
    pub(super) fn announce(
        &self,
        verb: &str,
        task: &Task,
        warnings: Vec<String>,
    ) -> Result<Output, ToolError> {
        let (data, words) = self.view(task);
        let context = context! { verb, task => Serde(&data), words => Serde(words), warnings };
        Ok(Output::new(render("task", context)?, data))
    }

    pub(super) fn list_tasks(&self, tasks: &[Task]) -> Result<Output, ToolError> {
        let views: Vec<_> = tasks.iter().map(|task| self.view(task)).collect();
        let text = render("tasks", context! { views => Serde(&views) })?;
        Ok(Output::new(
            text,
            json!({ "tasks": Value::from_iter(views.into_iter().map(|view| view.0)) }),
        ))
    }

    /// The task for programs, and the Chinese that goes with it.
    fn view(&self, task: &Task) -> (Value, Value) {
        let (calendar, zone, rule) =
            (self.0.market.calendar(), self.zone_of(task), Rule::read(&task.trigger));
        let live = rule.iter().filter(|_| task.status == Status::Active);
        let next: Vec<_> = live
            .flat_map(|rule| rule.after(self.0.db.clock().now(), calendar))
            .take(TIMES_SHOWN)
            .collect();
        let (cron, once, market) = match &task.trigger {
            Trigger::Cron { expression, trading_days, .. } => {
                (Some(expression), None, *trading_days)
            }
            Trigger::Once { at } => (None, Some(*at), None),
        };
        let runs = || task.runs.iter().rev();
        let data = json!({
            "id": task.id, "description": task.description, "prompt": task.prompt, "kind": task.kind,
            "status": task.status, "cron_expression": cron, "run_once_at": once,
            "timezone": zone.iana_name(), "trading_days": market, "target": task.target,
            "next_run_at": next.first(), "next_runs": next, "created_at": task.created_at,
            "runs": Value::from_iter(runs().map(|run| {
                json!({ "due": run.due, "state": run.state, "late": run.late, "manual": run.manual })
            })),
        });
        let is_unsure = |time: &Timestamp| {
            market.is_some_and(|market| {
                calendar.certainty(market, market.date_at(*time)) != Certainty::Known
            })
        };
        let words = json!({
            "kind": kind(task.kind), "status": status(task.status), "fault": rule.as_ref().err(),
            "zone": match zone.iana_name() { Some("Asia/Shanghai") => Some("北京时间"), name => name },
            "market": market.map(|market| match market {
                xclaw_finance::Market::Cn => "A股",
                xclaw_finance::Market::Hk => "港股",
                xclaw_finance::Market::Us => "美股",
            }),
            "once": once.map(|at| moment(at, &zone)),
            "next": Value::from_iter(next.iter().map(|time| moment(*time, &zone))),
            "unsure": next.iter().any(is_unsure),
            "runs": Value::from_iter(runs().take(TIMES_SHOWN).map(|run| {
                let how = if run.manual { "手动，" } else if run.late { "补跑，" } else { "" };
                format!("{}（{how}{}）", moment(run.due, &zone), state(run.state))
            })),
        });
        (data, words)
    }
}

fn render(name: &str, context: minijinja::Value) -> Result<String, ToolError> {
    layout::render(name, context).map_err(|error| ToolError::new(format!("结果模板有误：{error}")))
}

/// Such as `2026年3月9日 周一 09:30`.
pub(super) fn moment(time: Timestamp, zone: &TimeZone) -> String {
    let local = zone.to_datetime(time);
    let weekday =
        "一二三四五六日".chars().nth(local.weekday().to_monday_zero_offset().unsigned_abs().into());
    let clock = local.strftime(if local.second() == 0 { "%H:%M" } else { "%H:%M:%S" });
    format!(
        "{}年{}月{}日 周{} {clock}",
        local.year(),
        local.month(),
        local.day(),
        weekday.unwrap_or_default()
    )
}

pub(super) fn heading(task: &Task, run: &Run, zone: &TimeZone) -> String {
    let heading = format!("【{}】{}", kind(task.kind), task.description);
    if run.late {
        format!("{heading}（延迟补跑，原定 {}）", moment(run.due, zone))
    } else {
        heading
    }
}

pub(super) fn prompt(task: &Task, heading: &str) -> String {
    let frame = match task.kind {
        Kind::Heartbeat => include_str!("../../templates/heartbeat_prompt.md"),
        Kind::Model | Kind::Reminder => include_str!("../../templates/task_prompt.md"),
    };
    format!("{heading}\n{}\n{}", frame.replace("{silence}", Ending::SILENCE), task.prompt)
}

pub(super) fn paused(task: &Task, last: RunState) -> String {
    let why = match last {
        RunState::Unlinked => "创建它的身份已解除关联".into(),
        _ => format!("连续 {MOST_FAILURES} 次没有成功（最近一次：{}）", state(last)),
    };
    format!(
        "任务 {0}“{1}”已自动暂停：{why}。发送 /tasks resume {0} 可恢复。",
        task.id, task.description
    )
}

pub(super) fn status(status: Status) -> &'static str {
    match status {
        Status::Active => "进行中",
        Status::Paused => "已暂停",
        Status::Cancelled => "已取消",
        Status::Completed => "已完成",
        Status::Missed => "已错过",
    }
}

fn kind(kind: Kind) -> &'static str {
    match kind {
        Kind::Model => "定时任务",
        Kind::Reminder => "提醒",
        Kind::Heartbeat => "巡检",
    }
}

fn state(state: RunState) -> &'static str {
    match state {
        RunState::Running => "运行中",
        RunState::Delivered => "已送达",
        RunState::Silent => "无事可报",
        RunState::Kept => "未送达，下次发消息时补发",
        RunState::Undelivered => "未送达",
        RunState::Failed => "运行失败",
        RunState::Stopped => "已停止",
        RunState::Unlinked => "身份已解除关联",
        RunState::Missed => "已错过",
    }
}
