//! Separates reasoning that a local model leaked into its text between `<think>` tags.

use crate::Delta;

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

/// The leaked reasoning, and the answer.
pub(crate) fn split(text: &str) -> (String, String) {
    let (reasoning, answer) = match text.trim_start().strip_prefix(OPEN) {
        Some(inside) => inside.split_once(CLOSE).unwrap_or((inside, "")),
        // A chat template can put the opening tag into the prompt.
        None => match text.split_once(CLOSE) {
            Some((before, after)) if !is_quoted(before) => (before, after),
            _ => return (String::new(), text.into()),
        },
    };
    (reasoning.trim().into(), answer.trim_start().into())
}

/// Whether a closing tag that follows `before` is being talked about.
fn is_quoted(before: &str) -> bool {
    before.ends_with('`') || before.contains(OPEN)
}

/// Does for a stream what [`split`] does for a whole text, as far as that can be done: what precedes
/// a lone closing tag has gone out as text by the time the tag comes.
#[derive(Default)]
pub(crate) struct ThinkFilter {
    state: State,
    /// What may turn out to be the start of a tag.
    held: String,
    /// The text so far, while a lone closing tag may still come.
    before: String,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Start,
    Inside,
    Untagged,
    JustClosed,
    Answer,
}

impl ThinkFilter {
    pub(crate) fn push(&mut self, piece: &str, emit: &mut impl FnMut(Delta<'_>)) {
        let text = std::mem::take(&mut self.held) + piece;
        let mut rest = text.as_str();
        while !rest.is_empty() {
            rest = self.step(rest, emit);
        }
    }

    pub(crate) fn finish(self, emit: &mut impl FnMut(Delta<'_>)) {
        match self.state {
            _ if self.held.is_empty() => {}
            State::Inside => emit(Delta::Reasoning(&self.held)),
            _ => emit(Delta::Text(&self.held)),
        }
    }

    /// Handles the start of `text`, and returns what is left for the next state.
    fn step<'a>(&mut self, text: &'a str, emit: &mut impl FnMut(Delta<'_>)) -> &'a str {
        let (state, rest) = match self.state {
            State::Start => match text.trim_start().strip_prefix(OPEN) {
                Some(inside) => (State::Inside, inside),
                None if OPEN.starts_with(text.trim_start()) => {
                    self.held = text.into();
                    (State::Start, "")
                }
                None => (State::Untagged, text),
            },
            State::Inside => {
                let (reasoning, after) = self.up_to_close(text);
                if !reasoning.is_empty() {
                    emit(Delta::Reasoning(reasoning));
                }
                after.map_or((State::Inside, ""), |after| (State::JustClosed, after))
            }
            State::Untagged => {
                let (plain, after) = self.up_to_close(text);
                if !plain.is_empty() {
                    emit(Delta::Text(plain));
                }
                self.before.push_str(plain);
                if after.is_some() && is_quoted(&self.before) {
                    emit(Delta::Text(CLOSE));
                }
                after.map_or((State::Untagged, ""), |after| (State::Answer, after))
            }
            State::JustClosed => match text.trim_start() {
                "" => (State::JustClosed, ""),
                answer => (State::Answer, answer),
            },
            State::Answer => {
                emit(Delta::Text(text));
                (State::Answer, "")
            }
        };
        self.state = state;
        rest
    }

    /// What precedes the closing tag, and what follows it if it is there.
    fn up_to_close<'a>(&mut self, text: &'a str) -> (&'a str, Option<&'a str>) {
        if let Some((before, after)) = text.split_once(CLOSE) {
            return (before, Some(after));
        }
        let (before, tail) = text.split_at(text.rfind('<').unwrap_or(text.len()));
        if !CLOSE.starts_with(tail) {
            return (text, None);
        }
        self.held = tail.into();
        (before, None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The reasoning and the text that go out when `text` comes `size` characters at a time.
    fn streamed(text: &str, size: usize) -> (String, String) {
        let (mut reasoning, mut answer) = (String::new(), String::new());
        let mut emit = |delta: Delta<'_>| match delta {
            Delta::Reasoning(piece) => reasoning.push_str(piece),
            Delta::Text(piece) => answer.push_str(piece),
        };
        let mut filter = ThinkFilter::default();
        for piece in text.chars().collect::<Vec<_>>().chunks(size) {
            filter.push(&String::from_iter(piece), &mut emit);
        }
        filter.finish(&mut emit);
        (reasoning.trim().into(), answer)
    }

    #[test]
    fn tagged_reasoning_is_separated_however_it_is_cut_and_other_text_is_untouched() {
        let plain = |text| (text, "", text);
        let cases = [
            ("\n<think>\n先比较 1<2\n</think>\n\n结论", "先比较 1<2", "结论"),
            ("<think></think>好 </think>", "", "好 </think>"),
            ("<think>没写完 </thi", "没写完 </thi", ""),
            plain(" 市盈率 <20，<b>低</b> <"),
            plain("<thin"),
            plain("标签 <think> 和 </think> 成对"),
            plain("结束标签是 `</think>`。"),
        ];
        for (text, reasoning, answer) in cases {
            let expected = (reasoning.to_owned(), answer.to_owned());
            assert_eq!(split(text), expected);
            (1..=text.len()).for_each(|size| assert_eq!(streamed(text, size), expected, "{size}"));
        }
    }

    #[test]
    fn a_lone_closing_tag_ends_reasoning_and_is_never_shown() {
        let text = "也许是 8 元\n</think>\n\n是 9 元";
        assert_eq!(split(text), ("也许是 8 元".into(), "是 9 元".into()));
        for size in 1..=text.len() {
            assert_eq!(streamed(text, size).1, "也许是 8 元\n\n\n是 9 元");
        }
    }
}
