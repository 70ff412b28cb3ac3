//! What a source file defines.

use serde::Serialize;
use tree_sitter::Node;

use super::syntax::{Source, excerpt, line};

#[derive(Serialize)]
pub(super) struct Definition {
    pub path: String,
    pub name: String,
    pub kind: &'static str,
    /// The type, module or function that it lies in.
    pub owner: Option<String>,
    pub signature: String,
    pub line: usize,
    pub end_line: usize,
    /// Its own, without those of the definitions in it.
    pub branches: usize,
    /// Where its name is, in bytes.
    #[serde(skip)]
    pub name_at: usize,
}

impl Definition {
    pub(super) fn full_name(&self) -> String {
        self.owner.as_ref().map_or(self.name.clone(), |owner| format!("{owner}.{}", self.name))
    }
}

pub(super) fn of(source: &Source) -> Vec<Definition> {
    let mut found: Vec<Definition> = Vec::new();
    // The depth and the index of each definition around the node.
    let mut open: Vec<(usize, usize)> = Vec::new();
    source.visit(|node, ancestors| {
        while open.pop_if(|(depth, _)| *depth >= ancestors.len()).is_some() {}
        let outer = open.last().and_then(|(_, index)| found.get_mut(*index));
        let Some((kind, name)) = classify(node, ancestors) else {
            if let Some(outer) = outer {
                outer.branches += usize::from(is_branch(node, ancestors));
            }
            return;
        };
        let receiver = node.child_by_field_name("receiver").and_then(|list| list.named_child(0));
        let receiver = receiver.and_then(|it| source.field(it, "type")).map(bare);
        let owner = receiver.or(outer.map(|outer| outer.name.clone()));
        let value = node.child_by_field_name("value").or(node.child_by_field_name("right"));
        let body = value.unwrap_or(node).child_by_field_name("body").or(value);
        let end = body.map_or(node.end_byte(), |body| body.start_byte());
        let head = source.text.get(node.start_byte()..end).unwrap_or_default();
        open.push((ancestors.len(), found.len()));
        found.push(Definition {
            path: source.path.clone(),
            name: bare(source.of(name)),
            kind,
            owner,
            signature: excerpt(head).trim_end_matches([' ', ':', '=', ';']).into(),
            line: line(node),
            end_line: node.end_position().row + 1,
            branches: 0,
            name_at: name.start_byte(),
        });
    });
    found
}

/// A name without its pointer or its type arguments.
fn bare(name: &str) -> String {
    excerpt(name.trim_start_matches(['*', '&']).split(['<', '[']).next().unwrap_or(name))
}

fn classify<'a>(node: Node<'a>, ancestors: &[Node<'a>]) -> Option<(&'static str, Node<'a>)> {
    let holds_function = || {
        let value = node.child_by_field_name("value");
        value.is_some_and(|it| matches!(it.kind(), "arrow_function" | "function_expression"))
    };
    // A statement of the file, exported or not, or a Java field.
    let is_outermost = || {
        let above = ancestors.iter().rev().nth(1).map(Node::kind);
        matches!(above, Some("program" | "export_statement" | "class_body" | "source_file"))
    };
    let kind = match node.kind() {
        "function_item" | "function_signature_item" | "function_definition" => "function",
        "function_declaration" | "generator_function_declaration" => "function",
        "method_definition" | "method_declaration" | "constructor_declaration" => "function",
        "method_signature" | "abstract_method_signature" | "function_signature" => "function",
        "method_elem" => "function",
        "variable_declarator" | "public_field_definition" if holds_function() => "function",
        "field_definition" | "pair" if holds_function() => {
            let name = node.child_by_field_name("property").or(node.child_by_field_name("key"));
            return Some(("function", name?));
        }
        "class_definition" | "class_declaration" | "abstract_class_declaration" => "class",
        "struct_item" | "union_item" | "record_declaration" => "struct",
        "enum_item" | "enum_declaration" => "enum",
        "enum_variant" | "enum_constant" => "variant",
        "trait_item" | "interface_declaration" | "annotation_type_declaration" => "interface",
        "type_item" | "type_alias_declaration" | "type_spec" | "type_alias" => "type",
        "mod_item" | "internal_module" => "module",
        "macro_definition" => "macro",
        "const_item" | "static_item" | "const_spec" => "value",
        "variable_declarator" | "var_spec" if is_outermost() => "value",
        "assignment" if ancestors.len() == 2 => {
            let name = node.child_by_field_name("left").filter(|it| it.kind() == "identifier");
            return Some(("value", name?));
        }
        "impl_item" => return Some(("impl", node.child_by_field_name("type")?)),
        _ => return None,
    };
    let name = node.child_by_field_name("name").filter(|name| !name.kind().ends_with("pattern"));
    Some((kind, name?))
}

fn is_branch(node: Node<'_>, ancestors: &[Node<'_>]) -> bool {
    match node.kind() {
        "if" | "elif" | "for" | "while" | "case" | "catch" | "except" | "and" | "or" => {
            !node.is_named()
                && ancestors
                    .last()
                    .is_some_and(|it| !matches!(it.kind(), "impl_item" | "token_tree"))
        }
        // In Rust these also begin a closure and a double reference.
        "&&" | "||" | "??" => ancestors.last().is_some_and(|it| it.kind() == "binary_expression"),
        kind => matches!(kind, "match_arm" | "ternary_expression"),
    }
}
