//! `schedule_task`.

use async_trait::async_trait;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::Deserialize;
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_core::db::Changes;
use xclaw_core::ports::SchedulerError;
use xclaw_core::repo::owners;
use xclaw_core::repo::tasks::{self, Kind, Task, Trigger};
use xclaw_finance::Market;

use super::{Rule, refusal, refuse_unattended, rule};
use crate::Jobs;

const DESCRIPTION_CHARS: usize = 200;
const PROMPT_CHARS: usize = 4000;
const SMALLEST_GAP_MINUTES: i64 = 5;

pub(super) struct ScheduleTask(pub Jobs);

/// 创建定时任务、提醒或心跳巡检：每天、每周定期运行，或到某个时间运行一次。结果发回当前对话
#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// 简短的名称
    description: String,
    /// 到时要做的事，须能独立看懂；remind_only 时是提醒的原文；heartbeat 时是检查清单
    prompt: String,
    /// 分 时 日 月 周（0 和 7 是周日），如 30 15 * * 1-5。与 run_once_at 二选一
    cron_expression: Option<String>,
    /// 只运行一次：YYYY-MM-DD HH:MM，或带时差的 ISO 时间
    run_once_at: Option<String>,
    /// IANA 时区，如 America/New_York；不填用默认时区
    timezone: Option<String>,
    /// 只在该市场的交易日运行，配合 cron_expression
    trading_days: Option<Market>,
    /// 只原样发送 prompt，不调用模型。单纯的提醒请设为 true
    remind_only: Option<bool>,
    /// 定期核对 prompt 里的清单，没有情况就不发消息
    heartbeat: Option<bool>,
    /// 改发到这个推送目标
    target: Option<String>,
}

#[async_trait]
impl Tool for ScheduleTask {
    type Args = Args;
    const NAME: &'static str = "schedule_task";
    const EFFECT: Effect = Effect::Stored;

    async fn run(&self, args: Args, context: &ToolContext) -> Result<Output, ToolError> {
        refuse_unattended(context)?;
        let (jobs, db, owner) = (&self.0, &context.db, context.owner.clone().without_rights());
        let (mut task, rule) = self
            .read(&args, db.clock().now())
            .map_err(|why| refusal("invalid", format!("未创建任务：{why}。")))?;
        let target = given(&args.target).map(String::from);
        let (to, warning) = jobs.destination(context, target).await?;
        task.report_to(to);

        let mut changes = Changes::default();
        task.id = tasks::add(db, &mut changes, &owner, task.clone()).await?.ok_or_else(|| {
            refusal("full", format!("未创建任务：最多 {} 个，请先取消不用的。", tasks::MOST))
        })?;
        owners::ensure_registered(db, &mut changes, &owner).await?;
        let lacks_model = task.kind != Kind::Reminder && !jobs.0.settings.model.is_configured();
        let no_model =
            lacks_model.then(|| "注意：还没有配置模型，配置之前这个任务会运行失败。".into());
        let output =
            jobs.announce("已创建", &task, warning.into_iter().chain(no_model).collect())?;
        jobs.put_schedule(&owner, &task, &rule).await.map_err(unscheduled)?;

        let jobs = jobs.clone();
        // Before the commit, a firing found no task, and a repair may have found an orphan.
        let align = async move { jobs.align_schedule(&owner, &task).await };
        Ok(output.with_changes(changes).then(align))
    }
}

impl ScheduleTask {
    fn read(&self, args: &Args, now: Timestamp) -> Result<(Task, Rule), String> {
        let parts = &self.0.0;
        let description = args.description.split_whitespace().collect::<Vec<_>>().join(" ");
        let prompt = args.prompt.trim();
        for (name, text, most) in
            [("description", &*description, DESCRIPTION_CHARS), ("prompt", prompt, PROMPT_CHARS)]
        {
            if !(1..=most).contains(&text.chars().count()) {
                return Err(format!("{name} 须为 1 到 {most} 个字"));
            }
        }
        let kind = match (args.remind_only == Some(true), args.heartbeat == Some(true)) {
            (true, true) => return Err("remind_only 和 heartbeat 只能选一个".into()),
            (true, false) => Kind::Reminder,
            (false, true) => Kind::Heartbeat,
            (false, false) => Kind::Model,
        };
        let zone = given(&args.timezone).map_or(Ok(parts.settings.timezone.clone()), Rule::zone)?;
        let trigger = trigger(args, &zone, now)?;
        let rule = Rule::read(&trigger)?;
        if kind != Kind::Reminder
            && rule.is_denser_than(SignedDuration::from_mins(SMALLEST_GAP_MINUTES), now)
        {
            return Err(format!(
                "调用模型的任务，任意两次至少要隔 {SMALLEST_GAP_MINUTES} 分钟。单纯提醒可用 remind_only，盯价格可用 price_alert"
            ));
        }
        if rule.after(now, parts.market.calendar()).next().is_none() {
            return Err("这些时间都不在该市场的交易日".into());
        }
        Ok((Task { kind, ..Task::new(&description, prompt, trigger, "", now) }, rule))
    }
}

fn trigger(args: &Args, zone: &TimeZone, now: Timestamp) -> Result<Trigger, String> {
    match (given(&args.cron_expression), given(&args.run_once_at)) {
        (Some(cron), None) => Ok(Trigger::Cron {
            expression: rule::cron(cron)?.to_string(),
            zone: zone.iana_name().unwrap_or("UTC").into(),
            trading_days: args.trading_days,
        }),
        (None, Some(_)) if args.trading_days.is_some() => {
            Err("trading_days 只能配合 cron_expression".into())
        }
        (None, Some(time)) => match Rule::time(time, zone)? {
            at if at > now => Ok(Trigger::Once { at }),
            _ => Err(format!("{time} 已经过去，现在是 {}", super::wording::moment(now, zone))),
        },
        _ => Err("cron_expression 和 run_once_at 要填一个，且只填一个".into()),
    }
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

pub(super) fn unscheduled(error: SchedulerError) -> ToolError {
    tracing::error!(%error, "a task could not be scheduled");
    refusal("unavailable", "调度服务暂时不可用，没有保存任何改动，请稍后重试。")
}
