//! Every source file here is synthetic.

use serde_json::{Value, json};
use tempfile::TempDir;
use xclaw_agent::Registry;
use xclaw_core::Settings;
use xclaw_core::settings::Sources;

use super::*;

struct Repo(Workspace, TempDir);

fn repo(files: &[(&str, &str)]) -> Repo {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    Repo(
        Workspace::open(folder.path(), &Settings::read(&Sources::default()).unwrap()).unwrap(),
        folder,
    )
}

type Run<A> = fn(&Workspace, &A) -> Result<Output, ToolError>;

impl Repo {
    fn run<A: serde::de::DeserializeOwned>(&self, tool: Run<A>, args: Value) -> Output {
        tool(&self.0, &serde_json::from_value(args).unwrap()).unwrap()
    }
}

/// The rows' `fields`, as one line.
fn columns(rows: &Value, fields: &[&str]) -> String {
    let row =
        |row: &Value| fields.iter().map(|it| row[it].to_string()).collect::<Vec<_>>().join(" ");
    rows.as_array().unwrap().iter().map(row).collect::<Vec<_>>().join("; ").replace('"', "")
}

#[test]
fn each_language_gives_definitions_signatures_and_branches() {
    for (path, code, expected) in [
        (
            "a.rs",
            "struct S {}\nimpl S { fn f(a: bool) { if a && a {} } }",
            "null struct S 1 0; null impl S 2 0; S fn f(a: bool) 2 2",
        ),
        (
            "a.py",
            "N = 1\nclass S:\n  def f(a):\n    if a or a: pass\n",
            "null N 1 0; null class S 2 0; S def f(a) 3 2",
        ),
        (
            "a.js",
            "class S { f(a) { return a ? 1 : 2 } }\nconst g = (b) => b",
            "null class S 1 0; S f(a) 1 1; null g = (b) => 2 0",
        ),
        ("a.ts", "interface S { f(): void }", "null interface S 1 0; S f(): void 1 0"),
        ("a.tsx", "function V(p: P) { return <b>{p && 1}</b> }", "null function V(p: P) 1 1"),
        ("a.go", "package a\nfunc (s *S) F() { for {} }\n", "S func (s *S) F() 2 1"),
        ("A.java", "class S { int f() { while (true) {} } }", "null class S 1 0; S int f() 1 1"),
    ] {
        let data = repo(&[(path, code)]).run(analyze::run, json!({ "path": path })).data;
        let found = columns(&data["definitions"], &["owner", "signature", "line", "branches"]);
        assert_eq!(found, expected, "{path}");
    }
}

#[test]
fn references_leave_out_comments_and_strings_in_any_encoding() {
    let repo = repo(&[("a.py", "\u{feff}def pay():\r\n  pass\r\n# pay\r\nx = 'pay'\r\npay()\r\n")]);
    let wide = "\u{feff}pay('付')".encode_utf16().flat_map(u16::to_le_bytes);
    std::fs::write(repo.1.path().join("b.py"), wide.collect::<Vec<_>>()).unwrap();
    let data = repo.run(search::run, json!({ "name": "pay", "references": true })).data;
    assert_eq!(columns(&data["definitions"], &["path", "line"]), "a.py 1");
    assert_eq!(data["references"], json!([["a.py", 5, "pay()"], ["b.py", 1, "pay('付')"]]));
}

#[test]
fn imports_resolve_in_each_language() {
    let repo = repo(&[
        ("g/go.mod", "module example.com/g\n"),
        ("g/main.go", "package main\nimport (\"fmt\"\n\"example.com/g/db\")\n"),
        ("j/a/A.java", "import static b.B.f; import java.util.List; class A {}"),
        ("j/b/B.java", "class B {}"),
        ("p/__init__.py", ""),
        ("p/a.py", "from . import b\nimport numpy as np\n"),
        ("p/b.py", "from p.a import f\n"),
        ("r/Cargo.toml", "[package]\nname = \"r-x\"\n"),
        ("r/src/a.rs", "use crate::{b::{B as C}, Top};\nmod t { use super::*; }"),
        ("r/src/b.rs", "use serde::Serialize;"),
        ("r/src/lib.rs", "mod a;"),
        ("r/tests/t.rs", "use r_x::b::B;"),
        ("t/a.ts", "import b from './b.js'; import '@s/p/x'; require('./gone')"),
        ("t/b.tsx", ""),
    ]);
    let data = repo.run(dependencies::run, json!({ "level": "file" })).data;
    let edges = json!([
        ["g", "g/db"],
        ["j/a/A.java", "j/b/B.java"],
        ["p/a.py", "p/b.py"],
        ["p/b.py", "p/a.py"],
        ["r/src/a.rs", "r/src/b.rs"],
        ["r/src/a.rs", "r/src/lib.rs"],
        ["r/src/lib.rs", "r/src/a.rs"],
        ["r/tests/t.rs", "r/src/b.rs"],
        ["t/a.ts", "t/b.tsx"],
    ]);
    assert_eq!(data["edges"], edges);
    assert_eq!(data["cycles"], json!([["p/a.py", "p/b.py"]]));
    let outside = ["@s/p", "fmt", "java.util", "numpy", "serde"].map(|name| (name, 1));
    assert_eq!(data["outside"], json!(outside));
    assert_eq!(data["unresolved"], json!(["t/a.ts: ./gone"]));
}

#[test]
fn a_diagram_shows_the_graph_with_names_escaped() {
    let repo = repo(&[("end/a.js", "import '../[x]/b'"), ("[x]/b.js", "")]);
    let expected = "flowchart LR\n  n0[\"#91;x#93;\"]\n  n1[\"end\"]\n  n1 --> n0\n";
    assert_eq!(repo.run(diagram::run, json!({})).data["mermaid"], expected);
    assert!(repo.run(diagram::run, json!({ "kind": "structure" })).text.contains("n0 --> n2"));
    assert_eq!(diagram::label("图\"`<\n"), "图#34;#96;#60;#10;");
}

#[test]
fn the_structure_honours_ignore_files() {
    let files = [(".gitignore", "out"), ("out/a.js", ""), ("go.mod", ""), ("cmd/x/main.go", "")];
    let output = repo(&files).run(structure::run, json!({}));
    assert!(output.text.ends_with(".gitignore\ncmd/ (1)\n  x/ (1)\ngo.mod"), "{}", output.text);
    assert_eq!(output.data["languages"], json!({ "Go": 1 }));
    assert_eq!(output.data["manifests"], json!(["go.mod"]));
    assert_eq!(output.data["entry_points"], json!(["cmd/x/main.go"]));
}

#[test]
fn the_scan_reads_syntax_and_shows_no_secret() {
    let all = "secret 1; risky 2; swallowed 3; todo 4";
    for (path, code, expected) in [
        (
            "a.py",
            "api_key = 'made-up-1'\neval(x)\ntry: f()\nexcept E: pass\n",
            "secret 1; risky 2; swallowed 4",
        ),
        ("a.ts", "const token = 'made-up-1'\neval(x)\ntry {} catch {}\n// TODO made-up-1", all),
        (
            "a.rs",
            "const SECRET: &str = \"made-up-1\";\nfn f() { unsafe {}\nmatch x { Err(_) => {} } }\n// FIXME",
            all,
        ),
        (
            "a.go",
            "package a; func f() { password := \"made-up-1\"\nexec.Command(\"sh\", x)\nif err != nil {} }\n// TODO\n",
            all,
        ),
        (
            "A.java",
            "class A { String password = \"made-up-1\";\nvoid f() { Runtime.getRuntime().exec(x);\ntry {} catch (E e) {} } }\n// TODO",
            all,
        ),
        ("b.js", "// eval(x)\nconst token = 'TODO eval(x)'\ntry {} catch { /* absent */ }", ""),
        ("b.rs", "fn f() { let a = 1 let b = 2; }", "syntax 1"),
    ] {
        let output = repo(&[(path, code)]).run(scan::run, json!({}));
        assert_eq!(columns(&output.data["findings"], &["rule", "line"]), expected, "{path}");
        assert!(!format!("{output:?}").contains("made-up"));
    }
}

#[test]
fn deep_huge_and_binary_files_are_survived() {
    let deep = format!("x = {}1{}", "[".repeat(20_000), "]".repeat(20_000));
    let stairs: String = (0..600).map(|n| format!("{}if 'x':\n", " ".repeat(n))).collect();
    let huge = " ".repeat(3 << 20);
    let repo = repo(&[("a.js", &deep), ("b.py", &stairs), ("c.go", &huge), ("d.rs", "a\0\0\0b")]);
    let data = repo.run(scan::run, json!({})).data;
    assert_eq!((&data["files"], &data["skipped"]), (&json!(1), &json!(3)));
    for (path, why) in [("b.py", "嵌套"), ("c.go", "MiB"), ("e", "不存在"), ("../x", "不能使用")]
    {
        let args = serde_json::from_value(json!({ "path": path })).unwrap();
        let error = analyze::run(&repo.0, &args).unwrap_err().text;
        assert!(error.contains(why), "{error}");
    }
}

#[test]
fn the_onboarding_skill_comes_with_the_tools_that_it_names() {
    let registry = Registry::of_only(add_to(Skill::new("code"), &repo(&[]).0));
    let steps = onboarding::instructions();
    assert!(steps.starts_with("# ") && onboarding::keywords().contains(&"导读".to_owned()));
    assert!(registry.contains("skill_repo_onboarding"));
    for tool in ["repo_structure", "dep_graph", "code_search", "mermaid_diagram", "static_scan"] {
        assert!(registry.contains(tool) && steps.contains(tool), "{tool}");
    }
}
