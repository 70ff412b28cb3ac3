use serde_json::json;

use super::*;

#[tokio::test]
async fn every_encoding_reads_and_searches_alike() {
    let rig = Rig::new();
    for encoding in ENCODINGS {
        rig.save("a.c", encoding.encode("a\r\n// 贵州茅台\r\nb\r\n"));
        let read = rig.run("read_file", json!({"path": "a.c", "offset": 2, "limit": 1})).await;
        assert_eq!(read.text, "2\t// 贵州茅台\n[未完，共 3 行；用 offset=3 继续读取]");
        let found = rig.run("grep", json!({"pattern": "^// 贵州茅台$"})).await;
        assert_eq!(found.text, "a.c:2:// 贵州茅台\n[共 1 处匹配]");
    }
    rig.save("a.c", b"caf\xe9 x");
    assert_eq!(rig.run("read_file", json!({"path": "a.c"})).await.text, "1\tcaf\u{fffd} x");
}

#[tokio::test]
async fn long_results_are_sorted_and_say_that_they_were_cut() {
    let rig = Rig::new();
    for name in ["c", "a", "b"] {
        rig.save(name, "some words\n".repeat(3000));
    }
    let read = rig.run("read_file", json!({"path": "a"})).await;
    assert_eq!(read.data["next_offset"], read.data["text"].as_str().unwrap().lines().count() + 1);
    let found = rig.run("grep", json!({"pattern": "words"})).await.text;
    assert!(found.ends_with("a:200:some words\n[共 9000 处匹配，只显示前 200 个；请缩小范围]"));
}

#[tokio::test]
async fn searches_honour_ignore_files_but_not_those_around_a_repository() {
    let rig = Rig::new();
    rig.save("../.gitignore", "*");
    rig.save(".git/HEAD", "");
    rig.save(".gitignore", "target/\n");
    for name in ["src/b.rs", "src/deep/a.rs", "target/c.rs", "a.py"] {
        rig.save(name, "Call(x)\n");
    }
    let cases = [
        (json!({"pattern": "*.rs"}), json!(["src/b.rs", "src/deep/a.rs"])),
        (json!({"pattern": "src/*.rs"}), json!(["src/b.rs"])),
        (json!({"pattern": "deep/*", "path": "src"}), json!(["src/deep/a.rs"])),
        (json!({"pattern": rig.path("*.{py,rs}")}), json!(["a.py"])),
    ];
    for (args, files) in cases {
        assert_eq!(rig.run("glob", args).await.data["files"], files);
    }
    let args = json!({"pattern": "call(", "literal": true, "ignore_case": true, "glob": "*.rs"});
    let found = rig.run("grep", args).await.text;
    assert_eq!(found, "src/b.rs:1:Call(x)\nsrc/deep/a.rs:1:Call(x)\n[共 2 处匹配]");
    let listed = rig.run("list_files", json!({})).await.text;
    assert_eq!(listed, ".gitignore（8 字节）\na.py（8 字节）\nsrc/\n[共 3 项]");
}

#[tokio::test]
async fn what_cannot_be_read_gets_its_reason() {
    let rig = Rig::new();
    rig.save("binary", b"x\0\x01");
    rig.save("huge", "x\n".repeat(10_000));
    fs::File::options().write(true).open(rig.path("huge")).unwrap().set_len(33 << 20).unwrap();
    for (path, why) in [("binary", "二进制"), ("huge", "MiB"), ("none", "不存在")] {
        rig.refuses("read_file", json!({"path": path}), why).await;
        rig.refuses("grep", json!({"path": path, "pattern": "x"}), why).await;
    }
    let found = rig.run("grep", json!({"pattern": "x"})).await;
    assert_eq!(found.data, json!({"matches": [], "total": 0, "skipped": 1}));
    rig.refuses("grep", json!({"pattern": "("}), "正则表达式有误").await;
    rig.refuses("glob", json!({"pattern": "["}), "模式有误").await;
}
