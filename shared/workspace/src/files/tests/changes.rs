use serde_json::json;

use super::*;

#[tokio::test]
async fn a_change_keeps_the_encoding_and_the_line_ends() {
    let rig = Rig::new();
    for (encoding, end) in ENCODINGS.into_iter().flat_map(|it| [(it, "\n"), (it, "\r\n")]) {
        let saved = |text: &str| encoding.encode(&text.replace('\n', end));
        rig.save("a.py", saved("# 贵州茅台\na\nb"));
        rig.run("edit", json!({"path": "a.py", "old": "台\na", "new": "台\n酒\nc"})).await;
        assert_eq!(rig.bytes("a.py"), saved("# 贵州茅台\n酒\nc\nb"));
        rig.run("write_file", json!({"path": "a.py", "content": "平安\n"})).await;
        rig.run("write_file", json!({"path": "a.py", "content": "银行\n", "append": true})).await;
        assert_eq!(rig.bytes("a.py"), saved("平安\n银行\n"));
    }
}

#[tokio::test]
async fn nothing_is_written_until_its_diff_is_confirmed() {
    let rig = Rig::new();
    let args = json!({"path": "new/a.txt", "content": "one\n"});
    let refused =
        rig.run_asking("write_file", args.clone(), |diff| Decision::No(diff.into())).await;
    assert!(refused.text.ends_with("--- /dev/null\n+++ b/new/a.txt\n@@ -0,0 +1 @@\n+one\n"));
    assert!(!rig.path("new").exists());
    assert_eq!(rig.run("write_file", args).await.data["added"], 1);
    assert_eq!(rig.bytes("new/a.txt"), b"one\n");
    assert_eq!(fs::read_dir(rig.path("new")).unwrap().count(), 1);
}

#[tokio::test]
async fn a_file_that_changed_during_the_question_is_left_alone() {
    let rig = Rig::new();
    rig.save("a", "one\n");
    let calls = [
        ("edit", json!({"path": "a", "old": "one", "new": "two"})),
        ("write_file", json!({"path": "b", "content": "two"})),
    ];
    for (tool, args) in calls {
        let file = rig.path(args["path"].as_str().unwrap());
        let theirs = file.clone();
        let meddle = move |_: &str| {
            fs::write(&theirs, "one\nmine\n").unwrap();
            Decision::Yes
        };
        assert!(rig.run_asking(tool, args, meddle).await.text.contains("被改动过"));
        assert_eq!(fs::read(file).unwrap(), b"one\nmine\n");
    }
}

#[tokio::test]
async fn a_bad_edit_gets_its_reason_and_changes_nothing() {
    let rig = Rig::new();
    let huge = vec![b'x'; 3 << 20];
    let cases: [(&[u8], _, _); 8] = [
        (b"x\ny\nx\n", "x", "2 次（最先在第 1 行，最后在第 3 行）"),
        (b"xxx", "xx", "2 次"),
        (b"x", "y", "没有找到"),
        (b"x", "", "不能为空"),
        (b"z", "z", "相同"),
        (b"x\0\x01", "x", "二进制"),
        (b"x \xff", "x", "编码"),
        (&huge, "x", "超过 2 MiB"),
    ];
    for (content, old, why) in cases {
        rig.save("a", content);
        rig.refuses("edit", json!({"path": "a", "old": old, "new": "z"}), why).await;
        assert!(rig.bytes("a") == content);
    }
    rig.refuses("edit", json!({"path": "b", "old": "x", "new": "z"}), "不存在").await;
    rig.refuses("write_file", json!({"path": ".", "content": ""}), "目录").await;
}

#[cfg(unix)]
#[tokio::test]
async fn permissions_are_kept_and_respected() {
    use std::os::unix::fs::PermissionsExt;

    let rig = Rig::new();
    let mode = |name| rig.path(name).metadata().unwrap().permissions().mode() & 0o777;
    let set = |mode| fs::set_permissions(rig.path("run"), fs::Permissions::from_mode(mode));
    rig.save("run", "a");
    rig.run("write_file", json!({"path": "new", "content": ""})).await;
    assert_eq!(mode("new"), mode("run"));
    set(0o750).unwrap();
    assert!(rig.run("edit", json!({"path": "run", "old": "a", "new": "b"})).await.ok);
    assert_eq!(mode("run"), 0o750);
    set(0o444).unwrap();
    rig.refuses("write_file", json!({"path": "run", "content": ""}), "只读").await;
}

#[tokio::test]
async fn a_diff_compares_with_a_file_or_a_proposal() {
    let rig = Rig::new();
    rig.save("a", "1\n2\n");
    rig.save("b", "1\n3\n");
    let hunk = "@@ -1,2 +1,2 @@\n 1\n-2\n+3\n";
    let files = rig.run("generate_diff", json!({"path": "a", "other": "b"})).await;
    assert_eq!(files.data["diff"], format!("--- a/a\n+++ b/b\n{hunk}"));
    let proposal = rig.run("generate_diff", json!({"path": "a", "content": "1\n3\n"})).await;
    assert_eq!(proposal.data["diff"], format!("--- a/a\n+++ b/a\n{hunk}"));
    rig.refuses("generate_diff", json!({"path": "a"}), "必须给出一个").await;
}
