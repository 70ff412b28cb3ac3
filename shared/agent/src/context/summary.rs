//! Turning old turns into text: for the model to summarise, or to stand in when it cannot.

use serde_json::Value;
use xclaw_llm::{Message, Part};
use xclaw_memory::without_recollection;

use super::{Block, Fold};
use crate::{fence, notices};

pub(crate) const PROMPT: &str = include_str!("../../prompts/summary.md");
/// The longest summary that is kept.
pub(crate) const MOST_CHARS: usize = 4000;

/// The folded turns as a script of about `chars` characters at most. Long lines give way first,
/// and then the oldest turns; an earlier summary always keeps its share.
pub(crate) fn script(fold: &Fold, chars: usize) -> String {
    let mut earlier = String::new();
    let mut lines = Vec::new();
    for block in fold.blocks() {
        match block {
            Block::Summary { text, .. } => {
                earlier = format!("{} {}\n", notices::SUMMARY, fence::abridge(text, chars / 2))
            }
            Block::Exchange { messages, .. } => lines.extend(messages.iter().flat_map(lines_of)),
        }
    }
    let room = chars.saturating_sub(earlier.chars().count());
    let width =
        widest_that_fits(lines.iter().map(|line| line.chars().count() + 2).collect(), room).max(80);
    let mut used = 0;
    let fits = |line: &String| {
        used += line.chars().count() + 1;
        used <= room
    };
    let mut kept: Vec<_> =
        lines.iter().rev().map(|line| fence::abridge(line, width - 2)).take_while(fits).collect();
    kept.reverse();
    earlier + &kept.join("\n")
}

fn lines_of(message: &Message) -> Vec<String> {
    let of_part = |part: &Part| match part {
        Part::Text { text, .. } => Some(format!("助手：{text}")),
        Part::Call(call) => {
            Some(format!("助手调用 {} {}", call.name, Value::Object(call.arguments.clone())))
        }
        Part::Reasoning(_) => None,
    };
    match message {
        // A memory that got into a summary could no longer be corrected or forgotten.
        Message::User { text } => vec![format!("用户：{}", without_recollection(text))],
        Message::Images { .. } => Vec::new(),
        Message::Assistant { parts } => parts.iter().filter_map(of_part).collect(),
        Message::Results { results } => {
            results.iter().map(|result| format!("工具结果：{}", result.text)).collect()
        }
    }
}

/// The largest cap on a line's length with which all the lines fit in `room`.
fn widest_that_fits(mut lengths: Vec<usize>, mut room: usize) -> usize {
    lengths.sort_unstable();
    for (index, &length) in lengths.iter().enumerate() {
        let share = room / (lengths.len() - index);
        if length > share {
            return share;
        }
        room -= length;
    }
    usize::MAX
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_lines_leave_their_room_to_long_ones() {
        assert_eq!(widest_that_fits(vec![1000, 10, 10, 500], 220), 100);
        assert_eq!(widest_that_fits(vec![10, 20], 30), usize::MAX);
    }
}
