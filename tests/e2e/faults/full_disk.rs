//! A disk that really is full: a small tmpfs that only the server has, and a file that fills it.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::process::Stdio;

use jiff::{Timestamp, ToSpan};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use xclaw_testkit::folders;
use xclaw_testkit::platforms::{eventually, shown};
use xclaw_testkit::product::{Running, send};

use super::orders::Order;
use super::scene::{Backend, Scene};
use crate::assert_has;

const DISK_BYTES: u64 = 24 << 20;
/// About what one step of a turn adds to SQLite's log.
const STEP_BYTES: u64 = 48 << 10;

/// The server's data folder, which stays readable after the server has gone.
struct Disk {
    folder: File,
    /// Bubblewrap's child.
    server: Pid,
}

impl Disk {
    async fn under_a_server(scene: &Scene) -> (Self, Running) {
        let (home, size) = (scene.product.home(), DISK_BYTES.to_string());
        let data = home.join("xclaw.data");
        fs::create_dir(&data).unwrap();
        let mut command = scene.product.command("bwrap");
        command.args(["--die-with-parent", "--dev-bind", "/", "/", "--size", &size, "--tmpfs"]);
        command.arg(&data).args(["sh", "-c", r#"echo $$ > pid; exec "$0" start"#]);
        let child = command.arg(env!("CARGO_BIN_EXE_xclaw")).stderr(Stdio::piped()).spawn();
        let server = scene.product.listening(child.unwrap()).await;
        let id = fs::read_to_string(home.join("pid")).unwrap();
        let id: i32 = id.trim().parse().unwrap();
        let folder = File::open(format!("/proc/{id}/root{}", data.display())).unwrap();
        (Self { folder, server: Pid::from_raw(id).unwrap() }, server)
    }

    fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.folder.as_raw_fd()).into()
    }

    fn leave_free(&self, bytes: u64) {
        let ballast = File::options().create(true).append(true).open(self.path().join("ballast"));
        let mut ballast = ballast.unwrap();
        let filling = io::copy(&mut io::repeat(0).take(2 * DISK_BYTES), &mut ballast);
        assert_eq!(filling.unwrap_err().kind(), ErrorKind::StorageFull);
        ballast.set_len(ballast.metadata().unwrap().len() - bytes).unwrap();
    }
}

async fn can_mount() -> bool {
    let mut probe = tokio::process::Command::new("bwrap");
    let probe = probe.args(["--dev-bind", "/", "/", "--size", "4096", "--tmpfs", "/tmp", "true"]);
    let works = probe.status().await.is_ok_and(|status| status.success());
    assert!(works || std::env::var("CI").as_deref() != Ok("true"), "bubblewrap cannot run here");
    works
}

/// Returns its time, which a slow machine may reach before the request does.
async fn remind_soon(server: &Running, chat: &str) -> Timestamp {
    for seconds in [2_i64, 8, 30] {
        let at = Timestamp::now() + seconds.seconds();
        let task = json!({
            "chat_id": chat, "description": "该看盘了", "remind_only": true,
            "run_once_at": at.strftime("%FT%TZ").to_string(),
        });
        if send(server.post("/api/investment/tasks", task)).await.0 == 200 {
            return at;
        }
    }
    panic!("no reminder was made:\n{}", server.log());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_full_disk_refuses_new_work_and_loses_none_and_needs_no_restart() {
    if !can_mount().await {
        return;
    }
    let mut scene = Scene::new(Backend::Sqlite, "feishu").await;
    // Its counter would be the first write to fail, and would hide every other.
    scene.product = scene.product.set("rate_limit_per_minute", 0);
    let platform = &*scene.platform;
    let (disk, server) = Disk::under_a_server(&scene).await;
    let due = remind_soon(&server, "alarm").await;

    disk.leave_free(0);
    let buy = json!({ "action": "buy", "symbol": "600519", "shares": 100, "price": 1200 });
    let direct = server.post("/api/tools/portfolio_manage?chat_id=chen0", buy);
    assert_eq!(send(direct).await.0, 503);
    assert!(!Order::queued("chen0").offer(&server).await);

    // With a little more room each time, it runs out at a later step.
    let (mut orders, mut refused) = (Vec::new(), Vec::new());
    for round in 0..8 {
        disk.leave_free(round * STEP_BYTES);
        let by_webhook = Order::on(platform, &format!("lin{round}"), round + 1);
        for order in [by_webhook, Order::in_place(&format!("chen{round}"))] {
            if !order.offer(&server).await {
                refused.push(orders.len());
            }
            orders.push(order);
        }
    }
    assert!(refused.starts_with(&[0, 1]) && refused.len() < orders.len(), "{refused:?}");
    disk.leave_free(0);
    eventually(|| (Timestamp::now() > due + 1.second()).then_some(())).await;
    assert_has(server.log(), "disk is full");

    fs::remove_file(disk.path().join("ballast")).unwrap();
    let retries = refused.iter().map(|place| orders[*place].offer(&server));
    assert!(!futures::future::join_all(retries).await.contains(&false), "{}", server.log());
    for pair in orders.chunks(2) {
        shown(platform, &pair[0].chat, 1).await;
    }

    // A second server on a copy of the disk does whatever the queues still hold.
    kill_process(disk.server, Signal::TERM).unwrap();
    assert!(server.ended().await.success());
    let data = scene.product.home().join("xclaw.data");
    folders::copy(&disk.path(), &data);
    let file = rusqlite::Connection::open(data.join("store.sqlite3")).unwrap();
    let verdict = file.query_one("PRAGMA integrity_check", [], |row| row.get::<_, String>(0));
    assert_eq!(verdict.unwrap(), "ok");
    let (server, door) = (scene.product.start().await, scene.back_door().await);
    door.drained().await;
    for pair in orders.chunks(2) {
        let replies = platform.shown(&pair[0].chat);
        assert_eq!(replies.len(), 1, "{replies:?}");
        pair[0].check(&replies[0], false, &door).await;
        pair[1].check(&pair[1].reply(&server).await, false, &door).await;
    }
    let reminders = server.history("alarm").await;
    assert!(reminders.len() == 1 && reminders[0].contains("该看盘了"), "{reminders:?}");
}
