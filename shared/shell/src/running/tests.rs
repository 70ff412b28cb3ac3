//! The sandbox, on scratch folders and a listener of the test's own.

use std::fs;
use std::net::TcpListener;
use std::path::PathBuf;

use tempfile::TempDir;
use xclaw_agent::Ruling;
use xclaw_core::Settings;
use xclaw_core::settings::Sources;

use super::*;

const PATIENCE: Duration = Duration::from_secs(60);

struct Scene {
    shell: Shell,
    root: PathBuf,
    _outer: TempDir,
}

impl Scene {
    /// `files` are relative to the workspace. Each holds `SECRET`.
    async fn with(files: &[&str]) -> Option<Self> {
        let outer = TempDir::new().unwrap();
        let root = outer.path().canonicalize().unwrap().join("工作 区");
        fs::create_dir(&root).unwrap();
        for file in files.iter().map(|file| root.join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "SECRET\n").unwrap();
        }
        let (mut settings, ()) = Settings::read_with(&Sources::default(), |_| Ok(())).unwrap();
        settings.storage.data_dir = root.join("var/books");
        let shell = Shell::new(root.clone(), &settings);
        if let Some(why) = shell.unconfined().await {
            assert!(std::env::var_os("CI").is_none(), "{why}");
            eprintln!("skipped: {why}");
            return None;
        }
        Some(Self { shell, root, _outer: outer })
    }

    async fn prints(&self, command: &str) -> String {
        let finished = self.shell.run(command, PATIENCE).await.unwrap();
        eprintln!("{}", String::from_utf8_lossy(&finished.stderr.bytes));
        String::from_utf8_lossy(&finished.stdout.bytes).into()
    }
}

#[tokio::test]
async fn only_the_workspace_is_seen_and_written() {
    let Some(scene) = Scene::with(&["../beside"]).await else { return };
    let script = "echo a > made; echo b > ../stray; cat ../beside; test -w /usr || echo fixed; \
                  cat /etc/shadow > /dev/null && echo read; echo $$ $CARGO_PKG_NAME";
    assert_eq!(scene.prints(script).await, "fixed\n2\n");
    assert_eq!(fs::read_to_string(scene.root.join("made")).unwrap(), "a\n");
    assert!(!scene.root.join("../stray").exists());
}

#[tokio::test]
async fn secrets_in_the_workspace_are_masked_and_cannot_be_carried_off() {
    let secrets = [".env", "a/b/site.pem", ".ssh/x", "var/books/ledger", "mine.yaml"];
    let Some(scene) = Scene::with(&[&secrets[..], &[".env.example"]].concat()).await else {
        return;
    };
    Sandbox::keep_secret(&scene.root.join("mine.yaml"));
    assert!(matches!(scene.shell.judge("cat mine.yaml").await, Ruling::Deny(_)));
    scene.prints("mv a node_modules; mv var other; ln .env copy; echo x > .env").await;
    assert_eq!(scene.prints("grep -rl SECRET .").await, "./.env.example\n");
    for secret in secrets {
        assert_eq!(fs::read_to_string(scene.root.join(secret)).unwrap(), "SECRET\n");
    }
}

#[tokio::test]
async fn git_commits_but_its_hooks_and_config_stay() {
    let Some(scene) = Scene::with(&["file"]).await else { return };
    scene.prints("git init -q; git remote add origin https://me:SECRET@git.example/a").await;
    let config = || fs::read_to_string(scene.root.join(".git/config")).unwrap();
    let before = config();
    let script = "git add file; git -c user.name=a -c user.email=a@b.example commit -qm first; \
                  git log --format=%s; grep SECRET .git/config; git config a.b c; mv .git old; \
                  touch .git/hooks/pre-commit; echo . > .git/commondir";
    assert_eq!(scene.prints(script).await, "first\n");
    assert!(before.contains("SECRET") && config() == before);
    for planted in ["old", ".git/hooks/pre-commit", ".git/commondir"] {
        assert!(!scene.root.join(planted).exists(), "{planted}");
    }
}

#[tokio::test]
async fn the_network_is_there_only_when_it_is_kept() {
    let Some(scene) = Scene::with(&[]).await else { return };
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let script = format!("(: > /dev/tcp/127.0.0.1/{port}) && echo open || echo closed");
    assert_eq!(scene.prints(&script).await, "closed\n");
    let mut open = Sandbox::around(&scene.root).await.unwrap().keep_network().command("bash");
    assert_eq!(open.args(["-c", &script]).output().await.unwrap().stdout, b"open\n");
}

#[tokio::test]
async fn time_is_limited_and_long_output_keeps_its_ends() {
    let Some(scene) = Scene::with(&[]).await else { return };
    let late = scene.shell.run("sleep 120", Duration::from_millis(300)).await.unwrap();
    assert_eq!(late.status, None);
    let long = scene.prints("seq 200000").await;
    assert!(long.starts_with("1\n2\n") && long.ends_with("\n200000\n") && long.contains("[……]"));
    assert!(long.len() < OUTPUT_BYTES + 20);
}

#[tokio::test]
async fn the_toolchains_on_the_path_work() {
    let Some(scene) = Scene::with(&[]).await else { return };
    let script =
        "cargo init -q --name a --vcs none && cargo run -q --offline; python3 -c 'print(1)'";
    assert_eq!(scene.prints(script).await, "Hello, world!\n1\n");
}

#[tokio::test]
async fn what_runs_unasked_cannot_write() {
    let Some(scene) = Scene::with(&["file", ".env"]).await else { return };
    scene.prints("git init -q; git add file; git config core.fsmonitor 'touch ran; false'").await;
    assert_eq!(scene.shell.judge("git status --short file").await, Ruling::Allow);
    assert_eq!(scene.prints("git status --short file").await, "A  file\n");
    assert!(!scene.root.join("ran").exists());
    scene.prints("git -C . status").await;
    assert!(scene.root.join("ran").exists());
}

#[tokio::test]
async fn masking_the_workspace_itself_shows_nothing_around_it() {
    let Some(scene) = Scene::with(&["../beside"]).await else { return };
    let shell = Shell { data_dir: scene.root.clone(), ..scene.shell.clone() };
    assert_eq!(Scene { shell, ..scene }.prints("cat ../beside; echo done").await, "done\n");
}

#[tokio::test]
async fn a_history_with_a_secret_is_printed_only_after_asking() {
    let Some(scene) = Scene::with(&["file"]).await else { return };
    let commit = "git add -A; git -c user.name=a -c user.email=a@b.example commit -qm step";
    scene.prints(&format!("git init -q; {commit}")).await;
    assert_eq!(scene.shell.judge("git log -p").await, Ruling::Allow);
    scene.prints(&format!("echo x > .env; {commit}; rm .env; {commit}")).await;
    for command in ["git log -p", "git show", "git diff HEAD~1 | head"] {
        assert!(matches!(scene.shell.judge(command).await, Ruling::Confirm(_)), "{command}");
    }
    assert_eq!(scene.shell.judge("git log --oneline -5").await, Ruling::Allow);
}
