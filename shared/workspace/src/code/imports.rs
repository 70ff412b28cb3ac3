//! What a source file imports, as it is written.

use std::collections::BTreeSet;

use tree_sitter::Node;

use super::syntax::{Language, Source};

/// A longer path is nobody's module, and nested lists would otherwise grow quadratically.
const PATH_BYTES: usize = 500;

pub(super) fn of(source: &Source) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let unquoted = |node| source.of(node).trim_matches(['"', '\'', '`']).to_owned();
    source.visit(|node, ancestors| match (source.language, node.kind()) {
        (Language::Rust, "use_declaration") => {
            found.extend(used(source, node).into_iter().filter_map(|it| outside(it, ancestors)));
        }
        (Language::Rust, "mod_item") if node.child_by_field_name("body").is_none() => {
            found.extend(source.field(node, "name").map(|name| format!("self::{name}")));
        }
        (Language::Python, "import_statement" | "import_from_statement") => {
            let from = source.field(node, "module_name").unwrap_or_default();
            let dot = if from.is_empty() || from.ends_with('.') { "" } else { "." };
            let names: Vec<_> = node.children_by_field_name("name", &mut node.walk()).collect();
            if names.is_empty() {
                found.insert(from.into());
            }
            for name in names {
                let name = source.field(name, "name").unwrap_or(source.of(name));
                found.insert(format!("{from}{dot}{name}"));
            }
        }
        (Language::Go, "import_spec") => {
            found.extend(node.child_by_field_name("path").map(unquoted));
        }
        (Language::Java, "import_declaration") => {
            let mut cursor = node.walk();
            let name = node.children(&mut cursor).find(|it| it.kind().ends_with("identifier"));
            found.extend(name.map(unquoted));
        }
        (_, "import_statement" | "export_statement" | "import_require_clause") => {
            found.extend(node.child_by_field_name("source").map(unquoted));
        }
        (_, "call_expression")
            if matches!(source.field(node, "function"), Some("require" | "import")) =>
        {
            let first = node.child_by_field_name("arguments").and_then(|it| it.named_child(0));
            found.extend(first.filter(|it| it.kind() == "string").map(unquoted));
        }
        _ => {}
    });
    found.retain(|path| (1..=PATH_BYTES).contains(&path.len()));
    found
}

/// Each path of a Rust `use`.
fn used(source: &Source, declaration: Node<'_>) -> Vec<String> {
    let mut paths = Vec::new();
    let mut left = vec![(String::new(), declaration.child_by_field_name("argument"))];
    while let Some((prefix, node)) = left.pop() {
        let Some(node) = node.filter(|it| !it.is_extra() && prefix.len() < PATH_BYTES) else {
            continue;
        };
        match node.kind() {
            "scoped_use_list" => {
                let path = source.field(node, "path").unwrap_or_default();
                left.push((format!("{prefix}{path}::"), node.child_by_field_name("list")));
            }
            "use_list" => left
                .extend(node.named_children(&mut node.walk()).map(|it| (prefix.clone(), Some(it)))),
            "use_as_clause" => left.push((prefix, node.child_by_field_name("path"))),
            _ => paths.push(format!("{prefix}{}", source.of(node)).trim_matches(':').into()),
        }
    }
    paths
}

/// The path as the file's own module would write it. In an inline module, `super` is the file.
fn outside(mut path: String, ancestors: &[Node<'_>]) -> Option<String> {
    let mut inline = ancestors.iter().rev().take(64).filter(|it| it.kind() == "mod_item").count();
    let is_relative = path.starts_with("super::") || path.starts_with("self::");
    if inline == 0 || !is_relative {
        return Some(path);
    }
    while inline > 0 {
        path = path.strip_prefix("super::")?.into();
        inline -= 1;
    }
    Some(if path.starts_with("super::") { path } else { format!("self::{path}") })
}
