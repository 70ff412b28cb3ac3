//! A parsed source file.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};
use xclaw_core::text;

const PARSE_TIME: Duration = Duration::from_secs(10);
/// The parser frees ambiguous readings recursively. Only the pages that it touches are allotted.
const PARSER_STACK: usize = 256 << 20;
/// Python's scanner saves its indents in a fixed buffer, and aborts the process if that overflows.
const PYTHON_INDENTS: usize = 250;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    Rust,
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Go,
    Java,
}

impl Language {
    pub(super) fn of(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1 {
            "rs" => Self::Rust,
            "py" | "pyi" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "go" => Self::Go,
            "java" => Self::Java,
            _ => return None,
        })
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Rust => "Rust",
            Self::Python => "Python",
            Self::JavaScript => "JavaScript",
            Self::TypeScript | Self::Tsx => "TypeScript",
            Self::Go => "Go",
            Self::Java => "Java",
        }
    }

    fn parse(self, text: &str) -> Option<Tree> {
        let grammar = match self {
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
        };
        let mut parser = Parser::new();
        parser.set_language(&grammar.into()).ok()?;
        let start = Instant::now();
        let mut watch = |_: &ParseState| match start.elapsed() < PARSE_TIME {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        };
        let options = ParseOptions::new().progress_callback(&mut watch);
        let mut read = |at: usize, _| text.as_bytes().get(at..).unwrap_or_default();
        parser.parse_with_options(&mut read, None, Some(options))
    }
}

pub(super) struct Source {
    pub path: String,
    pub language: Language,
    pub text: String,
    tree: Tree,
}

impl Source {
    /// `None` for a file that is too deep or too slow to parse.
    pub(super) fn parse(path: &str, language: Language, text: String) -> Option<Self> {
        if language == Language::Python && indents(&text) > PYTHON_INDENTS {
            return None;
        }
        let tree = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(PARSER_STACK);
            thread.spawn_scoped(scope, || language.parse(&text)).ok()?.join().ok()?
        })?;
        Some(Self { path: path.into(), language, text, tree })
    }

    /// Shows every node, in order, with its ancestors, the nearest last. It does not recurse.
    pub(super) fn visit<'a>(&'a self, mut see: impl FnMut(Node<'a>, &[Node<'a>])) {
        let (mut cursor, mut ancestors) = (self.tree.walk(), Vec::new());
        loop {
            let node = cursor.node();
            see(node, &ancestors);
            if cursor.goto_first_child() {
                ancestors.push(node);
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return;
                }
                ancestors.pop();
            }
        }
    }

    pub(super) fn of(&self, node: Node<'_>) -> &str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    pub(super) fn field(&self, node: Node<'_>, name: &str) -> Option<&str> {
        node.child_by_field_name(name).map(|child| self.of(child))
    }

    pub(super) fn has_errors(&self) -> bool {
        self.tree.root_node().has_error()
    }
}

pub(super) fn line(node: Node<'_>) -> usize {
    node.start_position().row + 1
}

/// The start of `code`, on one line.
pub(super) fn excerpt(code: &str) -> String {
    let words: Vec<_> = text::split_at_char(code, 600).0.split_whitespace().collect();
    text::abridge(&words.join(" "), 200).into_owned()
}

fn indents(text: &str) -> usize {
    let width = |line: &str| {
        let blanks = line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t'));
        blanks.map(|byte| if byte == b'\t' { 8 } else { 1 }).sum::<usize>()
    };
    let joined = text.replace("\\\r\n", "").replace("\\\n", "");
    joined.split(['\n', '\r', '\x0c']).map(width).collect::<HashSet<_>>().len()
}
