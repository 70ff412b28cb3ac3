//! What the model is told of skills before it asks: a line each, and instructions on a keyword.

const HEADING: &str = include_str!("../../prompts/skills.md");
/// With the heading. It keeps the first request within 12 KB however many skills there are.
const MENU_BYTES: usize = 1150;
const LINE_BYTES: usize = 240;
const TOOLS_IN_A_LINE: usize = 3;

/// The part of the system prompt that names the first skills.
#[derive(Default)]
pub(super) struct Menu {
    lines: String,
    left_out: usize,
}

impl Menu {
    pub(super) fn add<'a>(&mut self, tools: impl Iterator<Item = &'a str>, summary: &str) {
        let tools: Vec<_> = tools.take(TOOLS_IN_A_LINE).collect();
        if tools.is_empty() {
            return;
        }
        let words: Vec<_> = summary.split_whitespace().collect();
        let mut line = format!("- {}：{}", tools.join("、"), words.join(" "));
        if line.len() > LINE_BYTES {
            line.truncate(line.floor_char_boundary(LINE_BYTES));
            line.push('…');
        }
        if HEADING.len() + self.lines.len() + line.len() < MENU_BYTES {
            self.lines.extend([&line, "\n"]);
        } else {
            self.left_out += 1;
        }
    }

    pub(super) fn text(&self) -> String {
        match (self.lines.as_str(), self.left_out) {
            ("", _) => String::new(),
            (lines, 0) => format!("\n{HEADING}{lines}"),
            (lines, more) => {
                format!("\n{HEADING}{lines}另有 {more} 个技能，用 find_tools 查找。\n")
            }
        }
    }
}

/// Instructions that follow a message with one of the keywords in it.
#[derive(Clone)]
pub(super) struct Trigger {
    keywords: Vec<String>,
    instructions: String,
}

impl Trigger {
    const MOST_AT_ONCE: usize = 3;

    pub(super) fn new(keywords: &[String], instructions: String) -> Self {
        let keywords = keywords.iter().filter(|word| !word.is_empty());
        Self { keywords: keywords.map(|word| word.to_lowercase()).collect(), instructions }
    }

    pub(super) fn fired(triggers: &[Self], message: &str) -> Vec<String> {
        let message = if triggers.is_empty() { String::new() } else { message.to_lowercase() };
        let fired = triggers.iter().filter(|it| it.keywords.iter().any(|word| has(&message, word)));
        fired.take(Self::MOST_AT_ONCE).map(|it| format!("\n\n{}", it.instructions)).collect()
    }
}

/// Chinese has no spaces between words, but `pe` is not in `open`.
fn has(message: &str, keyword: &str) -> bool {
    let is_latin = |c: char| c.is_ascii_alphabetic();
    message.match_indices(keyword).any(|(at, _)| {
        let (before, after) = (message.split_at(at).0, message.split_at(at + keyword.len()).1);
        !(before.ends_with(is_latin) && keyword.starts_with(is_latin)
            || after.starts_with(is_latin) && keyword.ends_with(is_latin))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_latin_keyword_must_be_a_whole_word() {
        let triggers = [Trigger::new(&["PE".into(), "复盘".into(), String::new()], "照做".into())];
        for message in ["茅台的Pe是多少", "open pe", "帮我复盘a股"] {
            assert_eq!(Trigger::fired(&triggers, message), ["\n\n照做"], "{message}");
        }
        assert_eq!(Trigger::fired(&triggers, "open peg"), [""; 0]);
    }

    #[test]
    fn the_menu_counts_the_skills_that_do_not_fit() {
        let mut menu = Menu::default();
        assert_eq!(menu.text(), "");
        for _ in 0..100 {
            menu.add(["skill_a"].into_iter(), &"很长\n".repeat(300));
        }
        let text = menu.text();
        let shown = text.matches("- skill_a：").count();
        assert!(shown >= 3 && text.len() <= 1200, "{text}");
        assert!(text.contains(&format!("另有 {} 个", 100 - shown)), "{text}");
    }
}
