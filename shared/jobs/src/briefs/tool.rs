//! `market_push`.

use async_trait::async_trait;
use minijinja::context;
use minijinja::value::Serde;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xclaw_agent::{Effect, Initiator, Output, Tool, ToolContext, ToolError};
use xclaw_finance::Market;

use super::edition::{Edition, Kind};
use super::reader::Reader;
use super::snapshot::Survey;
use super::subscriptions::{Subscription, Subscriptions};
use crate::Jobs;
use crate::layout::render;

pub(crate) struct MarketPush(pub Jobs);

/// 订阅、退订、查看或预览每个交易日的盘前简报和收盘复盘推送（指数、板块、我的盈亏、自选股、公告）
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    action: Action,
    /// 不填：默认市场；unsubscribe 不填：所有市场
    market: Option<Market>,
    /// open 盘前，close 收盘；不填：两者。preview 按当前时间决定
    kind: Option<Kind>,
    /// subscribe：推送目标的名称；不填：发到当前对话
    target: Option<String>,
    /// subscribe：收盘复盘之后是否再推送投资报告（调用模型，消耗 token）；不填：不变
    report: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Subscribe,
    Unsubscribe,
    List,
    Preview,
}

#[async_trait]
impl Tool for MarketPush {
    type Args = Args;
    const NAME: &'static str = "market_push";
    const EFFECT: Effect = Effect::Stored;

    async fn run(&self, args: Args, context: &ToolContext) -> Result<Output, ToolError> {
        let Args { action, market, kind, target, report } = args;
        let one_market = market.unwrap_or(self.0.0.market.default_market());
        let editions = |market: Option<Market>| -> Vec<_> {
            let in_market = Edition::all().filter(|it| market.is_none_or(|m| m == it.market));
            in_market.filter(|it| kind.is_none_or(|kind| kind == it.kind)).collect()
        };
        let own = Subscriptions::load(&context.db, &context.speaker);
        match action {
            Action::Preview => self.preview(one_market, context).await,
            Action::List => self.listing(&own.await?, context, action, None),
            _ if context.initiator == Initiator::Schedule => {
                Err(ToolError::new("定时任务不能更改订阅，请用户本人发送 /brief。"))
            }
            Action::Subscribe => {
                self.subscribe(own.await?, editions(Some(one_market)), target, report, context)
                    .await
            }
            Action::Unsubscribe => self.unsubscribe(own.await?, editions(market), context).await,
        }
    }
}

impl MarketPush {
    async fn subscribe(
        &self,
        mut own: Subscriptions,
        editions: Vec<Edition>,
        target: Option<String>,
        report: Option<bool>,
        context: &ToolContext,
    ) -> Result<Output, ToolError> {
        if report == Some(true) && editions.iter().all(|it| it.kind != Kind::Close) {
            return Err(ToolError::new("投资报告只能跟在收盘复盘之后，如 /brief on 收盘 报告。"));
        }
        let target = target.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
        let (to, warning) = self.0.destination(context, target).await?;
        for edition in editions {
            let put = async { self.0.0.ports.scheduler.put(&edition.schedule()?).await };
            put.await.map_err(|error| {
                tracing::error!(%error, "cannot schedule a brief");
                ToolError::new("定时服务暂时不可用，订阅没有保存，请稍后重试。")
            })?;
            let (conversation, target) = (to.conversation.clone(), to.target.clone());
            let before = own.get(edition).is_some_and(|it| it.report);
            let report = edition.kind == Kind::Close && report.unwrap_or(before);
            own.add(Subscription { edition, conversation, target, report });
        }
        let output = self.listing(&own, context, Action::Subscribe, warning)?;
        Ok(output.with_changes(own.into_changes(&context.db).await?))
    }

    async fn unsubscribe(
        &self,
        mut own: Subscriptions,
        mut editions: Vec<Edition>,
        context: &ToolContext,
    ) -> Result<Output, ToolError> {
        editions.retain(|edition| own.get(*edition).is_some());
        if editions.is_empty() {
            let rest = self.listing(&own, context, Action::List, None)?;
            return Err(ToolError::new(format!("没有可退订的这项推送。\n{}", rest.text)));
        }
        editions.into_iter().for_each(|edition| own.remove(edition));
        let (output, jobs) =
            (self.listing(&own, context, Action::Unsubscribe, None)?, self.0.clone());
        Ok(output.with_changes(own.into_changes(&context.db).await?).then(async move {
            if let Err(error) = jobs.schedule_briefs().await {
                tracing::warn!(%error, "an unused schedule was left behind");
            }
        }))
    }

    fn listing(
        &self,
        own: &Subscriptions,
        context: &ToolContext,
        action: Action,
        warning: Option<String>,
    ) -> Result<Output, ToolError> {
        let data = &self.0.0.market;
        let all = Edition::all().filter_map(|edition| {
            let subscription = self.0.subscription(&context.speaker, own, edition)?;
            Some(json!({
                "market": edition.market,
                "kind": edition.kind,
                "target": subscription.target,
                "report": subscription.report,
                "from_settings": own.get(edition).is_none(),
                "next": edition.next(data.calendar(), data.now()),
            }))
        });
        let all = Value::from_iter(all);
        let (added, removed) = (action == Action::Subscribe, action == Action::Unsubscribe);
        let facts = context!(all => Serde(&all), added, removed, warning);
        let text = render("subscriptions", facts).map_err(broken)?;
        Ok(Output::new(text, json!({ "subscriptions": all })))
    }

    async fn preview(&self, market: Market, context: &ToolContext) -> Result<Output, ToolError> {
        let data = &self.0.0.market;
        let survey = Survey::take(data, market, data.now()).await;
        let survey = survey.ok_or_else(|| ToolError::new("交易日历里没有这个市场的交易日。"))?;
        let reader = Reader::load(&context.db, &context.owner, market, survey.session.date).await?;
        let snapshot = survey.complete(data, &reader.symbols()).await.map_err(broken)?;
        let facts =
            json!({"market": market, "kind": snapshot.edition.kind, "session": snapshot.session});
        Ok(Output::new(reader.brief(&snapshot).map_err(broken)?, facts))
    }
}

fn broken(error: minijinja::Error) -> ToolError {
    ToolError::new(format!("结果模板有误：{error}"))
}
