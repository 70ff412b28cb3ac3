//! A shell word with its quotes and escapes taken off.

use tree_sitter::Node;

/// Stands for text that is known only when the command runs.
const UNKNOWN: char = '\u{fffd}';

#[derive(Clone, Debug, Default)]
pub(super) struct Word {
    /// The home folder is spelt `~`.
    pub text: String,
    /// Whether the shell will make something else of it, other than by matching files.
    pub expands: bool,
    pub is_glob: bool,
}

impl Word {
    pub(super) fn exact(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub(super) fn unknown() -> Self {
        Self { expands: true, ..Self::exact(UNKNOWN) }
    }

    pub(super) fn read(node: Node, source: &str) -> Self {
        let mut word = Self::default();
        word.push(node, source);
        word
    }

    pub(super) fn is_option(&self) -> bool {
        self.text.starts_with('-')
    }

    /// Whether it is a cluster with one of the `short` letters, or one of the `long` options,
    /// which GNU programs let one abbreviate.
    pub(super) fn is_one_of(&self, short: &str, long: &str) -> bool {
        match self.text.strip_prefix("--") {
            Some(option) => {
                let name = option.split('=').next().unwrap_or_default();
                !name.is_empty() && long.split(' ').any(|known| known.starts_with(name))
            }
            None => self.is_option() && self.text.contains(|letter| short.contains(letter)),
        }
    }

    /// The spellings that its first `{a,b}` stands for.
    pub(super) fn alternatives(&self) -> Vec<String> {
        let spell = || {
            let (before, rest) = self.text.split_once('{').filter(|_| self.expands)?;
            let (choices, after) = rest.split_once('}')?;
            Some(choices.split(',').map(|choice| format!("{before}{choice}{after}")).collect())
        };
        spell().unwrap_or_else(|| vec![self.text.clone()])
    }

    fn push(&mut self, node: Node, source: &str) {
        let text = source.get(node.byte_range()).unwrap_or_default();
        match node.kind() {
            "raw_string" => self.text.push_str(text.trim_matches('\'')),
            "command_name" | "concatenation" => {
                node.children(&mut node.walk()).for_each(|part| self.push(part, source));
            }
            "string" => {
                let mut from = node.start_byte() + 1;
                for part in node.named_children(&mut node.walk()) {
                    if part.kind() != "string_content" {
                        // The grammar counts blanks before an expansion as part of it.
                        let whole = source.get(part.byte_range()).unwrap_or_default();
                        let start = part.end_byte() - whole.trim_start().len();
                        self.push_text(source.get(from..start).unwrap_or_default(), true);
                        self.push(part, source);
                        from = part.end_byte();
                    }
                }
                let rest = source.get(from..node.end_byte()).unwrap_or_default();
                self.push_text(rest.strip_suffix('"').unwrap_or(rest), true);
            }
            "word" | "number" if node.child_count() == 0 => self.push_text(text, false),
            kind => {
                self.expands = true;
                match text.trim_start() {
                    "$HOME" | "${HOME}" => self.text.push('~'),
                    "$PWD" | "${PWD}" | "$(pwd)" | "`pwd`" => self.text.push('.'),
                    plain if kind == "ansi_c_string" && !plain.contains('\\') => {
                        self.text.push_str(plain.trim_start_matches('$').trim_matches('\''));
                    }
                    _ => self.text.push(UNKNOWN),
                }
            }
        }
    }

    fn push_text(&mut self, text: &str, quoted: bool) {
        let mut letters = text.chars();
        while let Some(letter) = letters.next() {
            if letter == '\\' {
                let escaped = letters.next().unwrap_or('\\');
                if quoted && !"$`\"\\".contains(escaped) {
                    self.text.push('\\');
                }
                self.text.push(escaped);
                continue;
            }
            match letter {
                '$' | '`' if letters.clone().next().is_some() => self.expands = true,
                _ if quoted => {}
                '*' | '?' | '[' => self.is_glob = true,
                '~' => self.expands |= self.text.is_empty() || self.text.ends_with(['=', ':']),
                '{' => self.expands = true,
                _ => self.expands |= letter.is_ascii_whitespace(),
            }
            self.text.push(letter);
        }
    }
}
