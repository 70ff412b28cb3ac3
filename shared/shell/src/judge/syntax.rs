//! From a script to the commands and redirections in it.

use tree_sitter::{Node, Parser, Tree};

use super::Judge;
use super::word::Word;

const MOST_BYTES: usize = 100_000;
/// Syntax that does nothing but what its parts do.
const TRANSPARENT: &str = "program pipeline subshell compound_statement redirected_statement \
    negated_command if_statement elif_clause else_clause comment command_name word number string \
    string_content raw_string concatenation simple_expansion variable_name special_variable_name \
    file_descriptor herestring_redirect heredoc_redirect heredoc_start heredoc_content heredoc_end";
/// Variables that cannot change what a program runs or reads.
const INERT_VARIABLES: [&str; 5] = ["LANG", "LC_ALL", "NO_COLOR", "COLUMNS", "TERM"];

fn parse(script: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    parser.parse(script, None)
}

fn parts(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}

fn field<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

fn text<'s>(node: Node, source: &'s str) -> &'s str {
    source.get(node.byte_range()).unwrap_or_default()
}

/// The words of a command, if nothing but blanks lies between them. The grammar skips some text,
/// such as an escaped space, that the shell takes as part of a word.
fn spaced_words(nodes: &[Node], source: &str) -> (Vec<Word>, bool) {
    let spaced = nodes.iter().zip(nodes.iter().skip(1)).all(|(left, right)| {
        let gap = source.get(left.end_byte()..right.start_byte()).unwrap_or_default();
        !gap.is_empty() && !gap.contains('\\')
    });
    (nodes.iter().map(|node| Word::read(*node, source)).collect(), spaced)
}

/// The words of `script`, if it is one command that needs no shell.
pub(super) fn simple_command(script: &str) -> Option<Vec<String>> {
    let script = Some(script.trim()).filter(|script| script.len() <= MOST_BYTES)?;
    let tree = parse(script).filter(|tree| !tree.root_node().has_error())?;
    let command = tree.root_node().child(0)?;
    let (words, spaced) = spaced_words(&parts(command), script);
    let is_whole = command.kind() == "command" && text(command, script) == script;
    let is_plain = words.iter().all(|word| !word.expands && !word.is_glob);
    (is_whole && spaced && is_plain).then(|| words.into_iter().map(|word| word.text).collect())
}

/// The redirections of `command`, which the grammar hangs on the statement that it ends.
fn redirections(command: Node<'_>) -> Vec<Node<'_>> {
    let (mut found, mut node) = (field(command, "redirect"), command);
    while let Some(parent) = node.parent() {
        match parent.kind() {
            "redirected_statement" => found.extend(parts(parent).into_iter().skip(1)),
            "list" | "pipeline" | "negated_command" if node.next_sibling().is_none() => {}
            _ => break,
        }
        node = parent;
    }
    let nested: Vec<_> = found.iter().flat_map(|node| field(*node, "redirect")).collect();
    [found, nested].concat()
}

impl Judge<'_> {
    pub(super) fn script(&mut self, script: &str) {
        if script.len() > MOST_BYTES {
            return self.forbid("命令太长，无法检查。");
        }
        // The grammar and the shell disagree on where these end a word.
        let is_odd = |c: char| (c.is_control() || c.is_whitespace()) && !" \t\n".contains(c);
        if script.contains(is_odd) || script.contains("\n\\") || script.contains("\\\n") {
            self.doubt();
        }
        if script.contains("\\\n") {
            self.descend(|judge| judge.script(&script.replace("\\\n", "")));
        }
        let Some(tree) = parse(script) else { return self.doubt() };
        if tree.root_node().has_error() {
            self.doubt();
            // The shell runs the lines before a mistake.
            if script.contains('\n') {
                script.lines().for_each(|line| self.descend(|judge| judge.script(line)));
            }
        }
        self.visit(tree.root_node(), script);
    }

    fn visit(&mut self, node: Node, source: &str) {
        self.descend(|judge| {
            match node.kind() {
                "list" => return judge.list(node, source),
                "function_definition" => return judge.function(node, source),
                "command" => return judge.command(node, source),
                "file_redirect" => judge.redirection(node, source),
                "variable_assignment" => {
                    let name = text(node, source).split('=').next().unwrap_or_default();
                    if !INERT_VARIABLES.contains(&name) {
                        judge.doubt();
                    }
                }
                "heredoc_body" => judge.here_document(node, source),
                "command_substitution" if text(node, source).trim_start().starts_with("$(") => {}
                kind if TRANSPARENT.split_whitespace().any(|known| known == kind) => {}
                _ => judge.doubt(),
            }
            parts(node).into_iter().for_each(|part| judge.visit(part, source));
        });
    }

    /// After `cd x &&` the folder is certain, until the chain ends.
    fn list(&mut self, node: Node, source: &str) {
        let is_and = |node: Node| node.child(1).is_some_and(|operator| operator.kind() == "&&");
        if !is_and(node) {
            return parts(node).into_iter().for_each(|part| self.visit(part, source));
        }
        let (mut pending, mut left_behind) = (vec![node], Vec::new());
        while let Some(link) = pending.pop() {
            if link.kind() == "list" && is_and(link) {
                pending.extend(parts(link).into_iter().rev());
                continue;
            }
            self.entered.clear();
            self.visit(link, source);
            let is_cd = link.kind() == "command" && text(link, source).starts_with("cd ");
            if is_cd && !self.entered.is_empty() {
                left_behind.extend(std::mem::replace(&mut self.folders, self.entered.clone()));
            }
        }
        self.may_be_in(left_behind);
    }

    fn function(&mut self, node: Node, source: &str) {
        self.doubt();
        let name = node.child_by_field_name("name").map(|name| text(name, source));
        self.functions.push(name.unwrap_or_default().to_owned());
        parts(node).into_iter().for_each(|part| self.visit(part, source));
        self.functions.pop();
    }

    fn command(&mut self, node: Node, source: &str) {
        parts(node).into_iter().for_each(|part| self.visit(part, source));
        let mut nodes = [field(node, "name"), field(node, "argument")].concat();
        let mut input = Vec::new();
        for redirection in redirections(node) {
            // In `rm >log -r x`, the grammar takes `-r x` for further destinations.
            let closes = text(redirection, source).contains("&-");
            nodes.extend(field(redirection, "destination").into_iter().skip(usize::from(!closes)));
            nodes.extend(field(redirection, "argument"));
            for part in parts(redirection) {
                if part.kind() == "heredoc_body" {
                    input.push(text(part, source).to_owned());
                } else if redirection.kind() == "herestring_redirect" {
                    input.push(Word::read(part, source).text);
                }
            }
        }
        nodes.sort_by_key(Node::start_byte);
        let (words, spaced) = spaced_words(&nodes, source);
        if !spaced {
            self.doubt();
        }
        self.program(&words, &input);
    }

    fn redirection(&mut self, node: Node, source: &str) {
        let operator = node.children(&mut node.walk()).find(|part| !part.is_named());
        let operator = operator.map(|operator| text(operator, source)).unwrap_or_default();
        let Some(target) = node.child_by_field_name("destination") else { return };
        let target = Word::read(target, source);
        match operator {
            ">&" | "<&" if target.text.parse::<u8>().is_ok() => {}
            "<" => self.reads(&target),
            _ => self.writes(&target),
        }
    }

    /// The grammar does not see backticks in a here-document.
    fn here_document(&mut self, node: Node, source: &str) {
        let body = text(node, source);
        if !body.contains(['$', '`']) {
            return;
        }
        self.doubt();
        let mut siblings = node.parent().map(parts).unwrap_or_default().into_iter();
        let start = siblings.find(|part| part.kind() == "heredoc_start");
        if !start.is_some_and(|start| text(start, source).contains(['\'', '"', '\\'])) {
            body.split('`').skip(1).step_by(2).for_each(|script| self.script(script));
        }
    }
}
