//! A message that books a trade, saves a memory and makes a reminder, and what must follow from it.

use serde_json::json;
use xclaw_core::repo::tasks;
use xclaw_core::{OwnerId, Principal};
use xclaw_memory::Book;
use xclaw_portfolio::ledger;
use xclaw_testkit::model::{Answer, Seen};
use xclaw_testkit::platforms::{StandIn, Webhook};
use xclaw_testkit::product::Client;

use super::scene::BackDoor;

const WORDS: &str = "我买了一手茅台，记下我不追高，到时提醒我";
/// How each tool's result begins when it has worked.
pub(super) const DEEDS: [&str; 3] = ["已记账", "已记忆", "已创建"];
pub(super) const DISTANT: &str = "2099-01-05 09:30";
pub(super) const REVIEW: &str = "复盘写好了";

/// A model that makes the three calls and says which of them worked.
pub(super) fn clerk(seen: &Seen) -> Answer {
    let buy = json!({ "action": "buy", "symbol": "600519.SH", "shares": 100, "price": 1200 });
    let reminder = json!({
        "description": "看盘", "prompt": "看盘", "run_once_at": DISTANT, "remind_only": true,
    });
    match seen.last_results() {
        [] if !seen.last_user_text().contains(WORDS) => Answer::text(REVIEW),
        [] => Answer::call("portfolio_manage", buy)
            .and_call("structured_memory_update", json!({ "content": "不追高" }))
            .and_call("call_tool", json!({ "name": "schedule_task", "arguments": reminder })),
        results => {
            let worked = |deed: &&str| results.iter().any(|result| result.text.contains(*deed));
            let done: Vec<_> = DEEDS.into_iter().filter(worked).collect();
            Answer::text(format!("办理结果：{}", done.join("、")))
        }
    }
}

/// Sending it again is what a platform or a client does after an error.
pub(super) struct Order {
    pub chat: String,
    pub owner: OwnerId,
    words: &'static str,
    way: Way,
}

enum Way {
    Webhook(Webhook),
    InPlace,
    Queued,
}

impl Order {
    pub(super) fn on(platform: &dyn StandIn, chat: &str, id: u64) -> Self {
        let owner = Principal::platform(platform.name(), false).owner(chat).unwrap();
        let way = Way::Webhook(platform.message(chat, id, WORDS));
        Self { chat: chat.into(), owner, words: WORDS, way }
    }

    pub(super) fn in_place(chat: &str) -> Self {
        let owner = Principal::administrator().owner(chat).unwrap();
        Self { chat: chat.into(), owner, words: WORDS, way: Way::InPlace }
    }

    pub(super) fn queued(chat: &str) -> Self {
        Self { way: Way::Queued, ..Self::in_place(chat) }
    }

    pub(super) fn command(chat: &str, words: &'static str) -> Self {
        Self { words, ..Self::in_place(chat) }
    }

    /// Sends it once, and returns whether the server took it on.
    pub(super) async fn offer(&self, server: &Client) -> bool {
        let api = server.message(&self.chat, self.words).header("idempotency-key", "once");
        let request = match &self.way {
            Way::Webhook(webhook) => webhook.request(server.url()),
            Way::InPlace => api,
            Way::Queued => api.header("prefer", "respond-async"),
        };
        let Ok(response) = request.send().await else { return false };
        let status = response.status().as_u16();
        let Ok(body) = response.text().await else { return false };
        match status {
            503 => false,
            // This is how QQ is asked for a retry.
            200 if body == r#"{"d":1,"op":12}"# => false,
            // The last two are the end of a turn whose model failed.
            200 | 202 | 502 | 504 => true,
            _ => panic!("{}: {status} {body}", self.chat),
        }
    }

    /// The one reply in the history of an order that came through the API.
    pub(super) async fn reply(&self, server: &Client) -> String {
        let mut history = server.history(&self.chat).await;
        assert_eq!(history.len(), 2, "{}: {history:?}", self.chat);
        history.remove(1)
    }

    /// The store holds once each thing that `reply` says was done, and nothing else.
    pub(super) async fn check(&self, reply: &str, must_be_whole: bool, door: &BackDoor) {
        let (db, owner, chat) = (door.app.db(), &self.owner, &self.chat);
        let said = DEEDS.map(|deed| usize::from(reply.contains(deed)));
        let stored = [
            ledger::history(db, owner, None, 0..10).await.unwrap().len(),
            Book::load(db, owner).await.unwrap().memories().len(),
            tasks::list(db, owner).await.unwrap().len(),
        ];
        assert_eq!(stored, said, "{chat} was told: {reply}");
        assert!(!must_be_whole || said == [1; 3], "{chat} was told: {reply}");

        let account = ledger::account(db, owner).await.unwrap();
        let shares: Vec<_> = account.holdings.iter().map(|it| it.position.shares()).collect();
        assert_eq!(shares, vec![100.into(); said[0]], "{chat}");
        let schedules = schedules(owner, door).await.len();
        // One without a task fires nothing, and the next repair removes it.
        assert!((said[2]..=1).contains(&schedules), "{chat} has {schedules} schedules");
    }
}

/// The names of the schedules of `owner`'s tasks.
pub(super) async fn schedules(owner: &OwnerId, door: &BackDoor) -> Vec<String> {
    let listed = door.ports.scheduler.list(&format!("task-{}-", owner.short_key())).await;
    listed.unwrap().into_iter().map(|(name, _)| name).collect()
}
