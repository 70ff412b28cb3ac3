//! The tools that list, cancel, pause, resume and run tasks.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_core::db::{Changes, Stored};
use xclaw_core::repo::tasks::{self, Status, Task};

use super::creating::unscheduled;
use super::running::Cause;
use super::{Rule, refusal, refuse_unattended, wording};
use crate::Jobs;

const MOST_FINISHED: usize = 20;

pub(super) struct List(pub Jobs);

/// 列出定时任务和提醒：下次运行时间、最近的运行和送达情况
#[derive(Deserialize, JsonSchema)]
pub(super) struct ListArgs {
    /// 也列出最近完成、错过或取消的
    include_finished: Option<bool>,
}

#[async_trait]
impl Tool for List {
    type Args = ListArgs;
    const NAME: &'static str = "list_scheduled_tasks";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, args: ListArgs, context: &ToolContext) -> Result<Output, ToolError> {
        let all =
            tasks::list(&context.db, &context.owner).await?.into_iter().map(|task| task.value);
        let (mut tasks, finished): (Vec<_>, Vec<_>) = all.partition(|task| task.status.is_open());
        if args.include_finished == Some(true) {
            tasks.extend(finished.into_iter().rev().take(MOST_FINISHED));
        }
        for task in &mut tasks {
            self.0.update_kept(&context.owner, task).await?;
        }
        self.0.list_tasks(&tasks)
    }
}

/// A tool that takes a task's id, and is the method of [`Jobs`] with its own name.
macro_rules! task_tool {
    ($(#[$about:meta])* $tool:ident($args:ident), $name:ident, $effect:ident) => {
        pub(super) struct $tool(pub Jobs);

        $(#[$about])*
        #[derive(Deserialize, JsonSchema)]
        pub(super) struct $args {
            /// 任务编号
            task_id: u32,
        }

        #[async_trait]
        impl Tool for $tool {
            type Args = $args;
            const NAME: &'static str = stringify!($name);
            const EFFECT: Effect = Effect::$effect;

            async fn run(&self, args: $args, context: &ToolContext) -> Result<Output, ToolError> {
                self.0.$name(find(context, args.task_id).await?, context).await
            }
        }
    };
}

task_tool! {
    /// 取消（删除）定时任务或提醒
    Cancel(CancelArgs), cancel_scheduled_task, Stored
}
task_tool! {
    /// 暂停定时任务，以后可以恢复
    Pause(PauseArgs), pause_scheduled_task, Stored
}
task_tool! {
    /// 恢复已暂停的定时任务
    Resume(ResumeArgs), resume_scheduled_task, Stored
}
task_tool! {
    /// 立即运行一次定时任务，休市或暂停时也可以
    RunNow(RunArgs), run_scheduled_task, Outside
}

async fn find(context: &ToolContext, id: u32) -> Result<Stored<Task>, ToolError> {
    let task = tasks::get(&context.db, &context.owner, id).await?;
    task.ok_or_else(|| refusal("absent", format!("没有编号为 {id} 的任务。可用 /tasks 查看。")))
}

fn require(task: &Task, holds: bool) -> Result<(), ToolError> {
    let why = || format!("任务 {} {}，不能这样操作。", task.id, wording::status(task.status));
    if holds { Ok(()) } else { Err(refusal("finished", why())) }
}

impl Jobs {
    async fn cancel_scheduled_task(
        &self,
        task: Stored<Task>,
        context: &ToolContext,
    ) -> Result<Output, ToolError> {
        require(
            &task.value,
            task.value.status.is_open() || task.value.status == Status::Cancelled,
        )?;
        self.set_status(task, Status::Cancelled, context)
    }

    async fn pause_scheduled_task(
        &self,
        task: Stored<Task>,
        context: &ToolContext,
    ) -> Result<Output, ToolError> {
        require(&task.value, task.value.status.is_open())?;
        self.set_status(task, Status::Paused, context)
    }

    async fn resume_scheduled_task(
        &self,
        mut stored: Stored<Task>,
        context: &ToolContext,
    ) -> Result<Output, ToolError> {
        refuse_unattended(context)?;
        let (task, owner, now) = (&mut stored.value, &context.owner, context.db.clock().now());
        require(task, task.status.is_open())?;
        let rule = Rule::read(&task.trigger).map_err(|why| refusal("invalid", why))?;
        if rule.after(now, self.0.market.calendar()).next().is_none() {
            let why =
                format!("任务 {} 的时间已经过去。可以立即运行它，或取消后重新创建。", task.id);
            return Err(refusal("finished", why));
        }
        if self.data_owner(&task.destination(owner)).await? != *owner {
            task.report_to(self.destination(context, task.target.clone()).await?.0);
        }
        if task.status == Status::Paused {
            task.active_since = Some(now);
        }
        self.put_schedule(owner, task, &rule).await.map_err(unscheduled)?;
        self.set_status(stored, Status::Active, context)
    }

    async fn run_scheduled_task(
        &self,
        task: Stored<Task>,
        context: &ToolContext,
    ) -> Result<Output, ToolError> {
        refuse_unattended(context)?;
        let (task, owner) = (task.value, &context.owner);
        require(&task, task.status != Status::Cancelled)?;
        if self.data_owner(&task.destination(owner)).await? != *owner {
            let why = format!(
                "创建任务 {0} 的身份已解除关联。发送 /tasks resume {0}，结果会改发到这里。",
                task.id
            );
            return Err(refusal("finished", why));
        }
        self.call_task(owner, &task, Cause::Asked(&context.call)).await.map_err(|error| {
            tracing::error!(%error, "a manual run could not be queued");
            refusal("unavailable", "队列暂时不可用，请稍后重试。")
        })?;
        let text = format!(
            "任务 {}“{}”已排队运行，结果会发到它平时发往的地方。",
            task.id, task.description
        );
        Ok(Output::new(text, json!({ "id": task.id })))
    }

    fn set_status(
        &self,
        mut task: Stored<Task>,
        status: Status,
        context: &ToolContext,
    ) -> Result<Output, ToolError> {
        task.value.status = status;
        let verb = if status == Status::Active { "已恢复" } else { wording::status(status) };
        let mut changes = Changes::default();
        changes.replace(&task);
        let output = self.announce(verb, &task.value, Vec::new())?.with_changes(changes);
        let (jobs, owner) = (self.clone(), context.owner.clone());
        Ok(output.then(async move { jobs.align_schedule(&owner, &task.value).await }))
    }
}
