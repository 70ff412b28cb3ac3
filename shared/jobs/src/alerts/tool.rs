//! `price_alert`.

use std::time::Duration;

use async_trait::async_trait;
use minijinja::context;
use serde_json::{Value, json};
use tokio::time::Instant;
use xclaw_agent::{Effect, Initiator, Output, Tool, ToolContext, ToolError};
use xclaw_core::db::Changes;
use xclaw_core::ports::Expect;
use xclaw_core::repo::owners;
use xclaw_finance::ledger::Asset;
use xclaw_finance::rules::Rules;
use xclaw_finance::{Age, Status};
use xclaw_portfolio::ledger;
use xclaw_tools::{figures, interpret, title, unit, with_doubts};

use super::args::{Action, Args};
use super::book::{Alert, Book, MOST, Watcher};
use super::rule::{Condition, Latch, Scene};
use super::wording;
use crate::Jobs;

const COOL_DOWN_MINUTES: u16 = 30;
const BARS_PATIENCE: Duration = Duration::from_secs(10);

pub(crate) struct PriceAlert(pub Jobs);

#[async_trait]
impl Tool for PriceAlert {
    type Args = Args;

    const NAME: &'static str = "price_alert";
    const EFFECT: Effect = Effect::Stored;

    async fn run(&self, args: Args, context: &ToolContext) -> Result<Output, ToolError> {
        match args.action {
            Action::Create => self.create(args, context).await,
            Action::List => list(context).await,
            Action::Cancel => self.cancel(args.id, context).await,
        }
    }
}

impl PriceAlert {
    async fn create(&self, args: Args, context: &ToolContext) -> Result<Output, ToolError> {
        let (jobs, data, db) = (self.0.clone(), &self.0.0.market, &context.db);
        if context.initiator == Initiator::Schedule {
            return Err(ToolError::new("定时任务运行期间不能创建提醒。"));
        }
        let condition = args.condition()?;
        let cool_down_minutes = args.cooldown_minutes.unwrap_or(COOL_DOWN_MINUTES);
        if !(1..=1440).contains(&cool_down_minutes) {
            return Err(ToolError::new("cooldown_minutes 须在 1 到 1440 之间。"));
        }
        let meaning = interpret(data, &args.symbol.unwrap_or_default(), args.market, None).await?;
        let (market, now) = (meaning.listing.symbol.market(), data.now());
        let (to, warning) = jobs.destination(context, args.target).await?;
        let basis = data.calendar().latest_session(market, now).map(|session| session.date);
        let mut alert = Alert {
            id: 0,
            listing: meaning.listing,
            condition,
            cool_down_minutes,
            to,
            basis: basis.unwrap_or(data.today(market)),
            latch: Latch::default(),
            created_at: now,
        };
        let figures = self.first_look(&mut alert, context).await?;

        let mut stored = Book::load(db, &context.owner).await?;
        let mut fresh = Book::default();
        let book = stored.as_mut().map_or(&mut fresh, |stored| &mut stored.value);
        let same = |it: &&Alert| {
            (&it.listing.symbol, it.condition, &it.to)
                == (&alert.listing.symbol, condition, &alert.to)
        };
        if let Some(twin) = book.alerts.iter().find(same) {
            return Err(ToolError::new(format!("已有相同的提醒：{}。", wording::label(twin))));
        }
        if book.alerts.len() >= MOST {
            return Err(ToolError::new(format!("最多只能有 {MOST} 个提醒，请先取消一些。")));
        }
        book.last_id += 1;
        alert.id = book.last_id;
        book.alerts.push(alert.clone());
        let mut changes = Changes::default();
        match &stored {
            Some(stored) => changes.replace(stored),
            None => changes.put(Book::key(&context.owner), &fresh, Expect::Absent),
        };
        Watcher::enter(&mut changes, market, &context.owner);
        owners::ensure_registered(db, &mut changes, &context.owner).await?;

        let state = context!(figures, holds => alert.latch.told, warning);
        let text = wording::created(&alert, state).map_err(broken)?;
        let text = with_doubts(text, &meaning.others, meaning.unchecked)?;
        jobs.watch(market).await.map_err(|error| {
            tracing::error!(%error, "alerts could not be scheduled");
            ToolError::new("定时服务暂时不可用，提醒没有保存，请稍后重试。")
        })?;
        // The cancelling of the market's last alert may have removed the schedule in between.
        let again = async move {
            if let Err(error) = jobs.watch(market).await {
                tracing::warn!(%error, "the schedule of alerts was not confirmed");
            }
        };
        Ok(Output::new(text, json!({"alert": describe(&alert)})).with_changes(changes).then(again))
    }

    /// Refuses what could never fire, and latches what holds already. Returns the figures, if any.
    async fn first_look(
        &self,
        alert: &mut Alert,
        context: &ToolContext,
    ) -> Result<Option<String>, ToolError> {
        let (data, symbol) = (&self.0.0.market, &alert.listing.symbol);
        let refuse = |why: &str| Err(ToolError::new(format!("{}{why}", title(&alert.listing))));
        let (market, mut account) = (symbol.market(), None);
        let quote = data.quote(symbol).await.ok().map(|quote| quote.value);
        let quote_is = |status| quote.as_ref().filter(|quote| quote.status == status);
        match alert.condition {
            _ if quote_is(Status::Delisted).is_some() => return refuse("已退市，不能设置提醒。"),
            Condition::LimitUp | Condition::LimitDown
                if Rules::of(symbol, None).limits(data.today(market)).is_empty() =>
            {
                return refuse("没有涨跌停限制，可改用涨跌幅提醒。");
            }
            Condition::Volume(_)
                if quote_is(Status::Traded).is_some_and(|it| it.volume.is_none()) =>
            {
                return refuse("没有成交量数据，不能设置放量提醒。");
            }
            Condition::BelowCost(_) => {
                let held = ledger::account(&context.db, &context.owner).await?;
                let holding = held.holding(&Asset::Listed(symbol.clone()));
                if holding.is_none_or(|it| it.position.shares().is_zero()) {
                    return refuse("不在持仓中，没有成本可比。请先记入持仓，或改用到价提醒。");
                }
                account = Some(held);
            }
            _ => {}
        }
        let current = quote_is(Status::Traded)
            .filter(|quote| data.calendar().age(quote, data.now()) != Age::Stale)
            .and_then(|it| Some((it, data.calendar().session(market, market.date_at(it.as_of))?)));
        let Some((quote, session)) = current else { return Ok(None) };
        let past = self.0.past(quote, Instant::now() + BARS_PATIENCE).await;
        let mut scene = Scene { quote, session: &session, past: &past, cost: None };
        if let Some(account) = &account {
            scene.cost = self.0.cost((&context.owner, account), symbol, &past, &mut vec![]).await?;
        }
        // The level is in the prices that its owner is shown.
        alert.basis = session.date;
        if alert.condition.holds(&scene) == Some(true) {
            alert.latch = Latch { told: true, since: Some(quote.as_of), fired_at: None };
        }
        wording::figures(alert, &scene).map(Some).map_err(broken)
    }

    async fn cancel(&self, id: Option<u32>, context: &ToolContext) -> Result<Output, ToolError> {
        let id = id.ok_or_else(|| ToolError::new("请给出要取消的提醒编号 id。"))?;
        let missing = || ToolError::new(format!("没有编号为 {id} 的提醒。可用 /alert 查看。"));
        let mut stored = Book::load(&context.db, &context.owner).await?.ok_or_else(missing)?;
        let book = &mut stored.value;
        let at = book.alerts.iter().position(|alert| alert.id == id).ok_or_else(missing)?;
        let alert = book.alerts.remove(at);
        book.costs.retain(|cost| book.alerts.iter().any(|it| it.listing.symbol == cost.symbol));
        let (jobs, market) = (self.0.clone(), alert.listing.symbol.market());
        let mut changes = Changes::default();
        if !book.needs(market) {
            changes.delete(Watcher::key(market, &context.owner), Expect::Anything);
        }
        changes.replace(&stored);
        let tidy = async move {
            if let Err(error) = jobs.unwatch(market).await {
                tracing::warn!(%error, "the schedule of alerts was left for repair");
            }
        };
        let text = format!("已取消提醒 {}。", wording::label(&alert));
        Ok(Output::new(text, json!({"alert": describe(&alert)})).with_changes(changes).then(tidy))
    }
}

async fn list(context: &ToolContext) -> Result<Output, ToolError> {
    let book = Book::load(&context.db, &context.owner).await?;
    let alerts = book.map(|book| book.value.alerts).unwrap_or_default();
    let line = |alert: &Alert| {
        let state = if alert.latch.told { "（已满足，等待下一次）" } else { "" };
        format!("\n- {}{state}", wording::label(alert))
    };
    let text = match alerts.len() {
        0 => "还没有价格提醒。例如：/alert 茅台 跌破 1200".into(),
        count => format!("价格提醒共 {count} 个：{}", alerts.iter().map(line).collect::<String>()),
    };
    Ok(Output::new(text, json!({"alerts": alerts.iter().map(describe).collect::<Value>()})))
}

fn describe(alert: &Alert) -> Value {
    let condition = json!(alert.condition);
    json!({
        "id": alert.id,
        "symbol": alert.listing.symbol,
        "name": alert.listing.known_name(),
        "condition": condition["condition"],
        "value": figures::json(condition["value"].as_str().and_then(|it| it.parse().ok())),
        "unit": unit(&alert.listing.symbol),
        "cooldown_minutes": alert.cool_down_minutes,
        "target": alert.to.target,
        "holds": alert.latch.told,
        "fired_at": alert.latch.fired_at,
    })
}

fn broken(error: minijinja::Error) -> ToolError {
    ToolError::new(format!("结果模板有误：{error}"))
}
