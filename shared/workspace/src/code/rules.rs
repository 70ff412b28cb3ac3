//! What `static_scan` looks for.

use std::collections::BTreeSet;

use serde::Serialize;
use tree_sitter::Node;

use super::structure::is_among;
use super::syntax::{Language, Source, line};

const SECRET_NAMES: [&str; 8] =
    ["password", "passwd", "secret", "token", "apikey", "accesskey", "secretkey", "privatekey"];
const KEY_PREFIXES: [&str; 7] = ["AKIA", "ghp_", "github_pat_", "sk-", "sk_live_", "xoxb-", "AIza"];
const SECRET: &str = "疑似硬编码的密钥（值不显示）";
const SHELL: &str = "经 shell 执行命令，可能被注入";

/// The gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Rule {
    Syntax,
    Secret,
    Risky,
    Swallowed,
    Todo,
}

/// Each finding's rule, line and explanation.
pub(super) fn check(source: &Source) -> BTreeSet<(Rule, usize, &'static str)> {
    let mut found = BTreeSet::new();
    source.visit(|node, _| {
        let mut note = |rule, why| found.insert((rule, line(node), why));
        if node.is_error() || node.is_missing() {
            note(Rule::Syntax, "语法错误，或解析器不认识的写法");
        }
        if is_secret(source, node) {
            note(Rule::Secret, SECRET);
        }
        if let Some(why) = risk(source, node) {
            note(Rule::Risky, why);
        }
        if swallows(source, node) {
            note(Rule::Swallowed, "错误被忽略，没有处理也没有说明");
        }
        if matches!(node.kind(), "comment" | "line_comment" | "block_comment") {
            for (text, at) in source.of(node).lines().zip(line(node)..) {
                let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
                let marks = ["TODO", "FIXME", "HACK", "XXX"];
                let mark = words.find_map(|word| marks.into_iter().find(|mark| *mark == word));
                found.extend(mark.map(|mark| (Rule::Todo, at, mark)));
            }
        }
    });
    found
}

fn literal<'a>(source: &'a Source, node: Node<'_>) -> Option<&'a str> {
    let is_string =
        node.is_named() && (node.kind() == "string" || node.kind().ends_with("string_literal"));
    is_string.then(|| source.of(node).trim_matches(['"', '\'', '`']))
}

fn is_secret(source: &Source, node: Node<'_>) -> bool {
    if let Some(text) = literal(source, node) {
        let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c));
        let is_key = |word: &str| {
            word.len() >= 20
                && word.contains(|c: char| c.is_ascii_digit())
                && KEY_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
        };
        return text.len() > 100 && text.contains("PRIVATE KEY-----") || words.any(is_key);
    }
    let field = |names: &[&str]| names.iter().find_map(|name| node.child_by_field_name(name));
    let value = field(&["value", "right"]).and_then(|it| match it.kind() {
        "expression_list" => it.named_child(0),
        _ => Some(it),
    });
    let Some(value) = value.and_then(|it| literal(source, it)) else { return false };
    let is_opaque = value.len() >= 8
        && value.chars().all(|c| c.is_ascii_graphic() && !"{<$".contains(c))
        && value.contains(|c: char| c.is_ascii_digit())
        && !value.contains("://");
    let name = field(&["name", "left", "key", "pattern", "field"]).filter(|_| is_opaque);
    name.is_some_and(|name| {
        let letters = source.of(name).chars().rev().take(40).filter(char::is_ascii_alphabetic);
        let name: String = letters.collect::<Vec<_>>().into_iter().rev().collect();
        SECRET_NAMES.iter().any(|word| name.to_ascii_lowercase().ends_with(word))
    })
}

fn risk(source: &Source, node: Node<'_>) -> Option<&'static str> {
    let field = |name| source.field(node, name).unwrap_or_default();
    match (source.language, node.kind()) {
        (Language::Rust, "unsafe_block") => Some("unsafe 块"),
        (Language::Python, "keyword_argument") => match (field("name"), field("value")) {
            ("shell", "True") => Some(SHELL),
            ("verify", "False") => Some("关闭了证书校验"),
            _ => None,
        },
        (Language::Go, "keyed_element") => {
            let is_off = (field("key"), field("value")) == ("InsecureSkipVerify", "true");
            is_off.then_some("关闭了证书校验")
        }
        (Language::Java, "method_invocation") => match field("name") {
            "exec" if field("object").ends_with("getRuntime()") => Some("执行外部命令"),
            "readObject" => Some("反序列化可能执行代码"),
            _ => None,
        },
        (_, "assignment_expression") if field("left").ends_with(".innerHTML") => {
            Some("写入 innerHTML，可能被注入")
        }
        (language, "call" | "call_expression" | "new_expression") => {
            let callee = source.field(node, "function").unwrap_or(field("constructor"));
            let (runs_text, shells) = match language {
                Language::Python => ("eval exec", "os.system os.popen"),
                Language::Rust | Language::Go | Language::Java => ("", ""),
                _ => ("eval Function", "execSync child_process.exec child_process.execSync"),
            };
            let arguments = field("arguments");
            let starts_shell = is_among("exec.Command Command::new", callee)
                && ["(\"sh\"", "(\"bash\""].iter().any(|it| arguments.starts_with(it));
            if is_among(runs_text, callee) {
                Some("把文本当作代码执行")
            } else if starts_shell || is_among(shells, callee) {
                Some(SHELL)
            } else {
                let loads = is_among("pickle.load pickle.loads marshal.loads", callee)
                    || callee == "yaml.load"
                        && language == Language::Python
                        && !arguments.contains("SafeLoader");
                loads.then_some("反序列化可能执行代码")
            }
        }
        _ => None,
    }
}

/// A handler with nothing in it. A comment counts as something.
fn swallows(source: &Source, node: Node<'_>) -> bool {
    let is_empty = |name| {
        let block = node.child_by_field_name(name);
        block.is_some_and(|it| it.kind().ends_with("block") && it.named_child_count() == 0)
    };
    match node.kind() {
        "catch_clause" => is_empty("body"),
        "except_clause" => {
            let mut cursor = node.walk();
            let mut parts = node.named_children(&mut cursor);
            let body = parts.find(|it| matches!(it.kind(), "block" | "comment"));
            body.is_some_and(|it| matches!(source.of(it), "pass" | "..."))
        }
        "if_statement" => {
            source.field(node, "condition") == Some("err != nil") && is_empty("consequence")
        }
        "match_arm" => source.field(node, "pattern") == Some("Err(_)") && is_empty("value"),
        _ => false,
    }
}
