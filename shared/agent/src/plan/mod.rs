//! A conversation's plan: the steps of a longer job, and how far each has come.

mod tools;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use tools::planning;

use crate::ToolError;

/// The plan is in the conversation's head, which every write of a turn carries.
const MOST_STEPS: usize = 20;
const MOST_CHARS: usize = 100;
const STUCK: &str = "连续几步没有进展，已搁置；先做其余步骤";
const OPENING: &str = "<plan>\n";
const CLOSING: &str = "\n</plan>";
const GUIDANCE: &str = include_str!("../../prompts/plan.md");

/// It is displayed one step a line, numbered from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    items: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Step {
    content: String,
    status: Status,
    note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Pending,
    InProgress,
    Completed,
    Blocked,
}

impl Plan {
    pub(crate) fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// Whether any step is not completed.
    pub(crate) fn is_open(&self) -> bool {
        self.items.iter().any(|step| step.status != Status::Completed)
    }

    pub(crate) fn for_model(&self) -> String {
        let guidance = if self.is_open() { GUIDANCE } else { "" };
        format!("{OPENING}{guidance}{self}{CLOSING}")
    }

    /// `message`, after the plan if that is open.
    pub(crate) fn before(&self, message: String) -> String {
        if self.is_open() { format!("{}\n\n{message}", self.for_model()) } else { message }
    }

    /// A plan of `contents`, in which the steps of this one keep their status if it is still open.
    fn rewritten(&self, contents: &[String]) -> Result<Self, ToolError> {
        if contents.len() > MOST_STEPS {
            return Err(ToolError::new(format!("计划最多 {MOST_STEPS} 步，请合并后重写。")));
        }
        let mut earlier = if self.is_open() { self.items.clone() } else { Vec::new() };
        let step = |content: &String| -> Result<Step, ToolError> {
            let content = line(content)?.ok_or_else(|| ToolError::new("步骤不能为空。"))?;
            Ok(match earlier.iter().position(|step| step.content == content) {
                Some(place) => earlier.remove(place),
                None => Step { content, status: Status::Pending, note: None },
            })
        };
        Ok(Self { items: contents.iter().map(step).collect::<Result<_, _>>()? })
    }

    /// Marks the step in progress as blocked, or with `or_next` the first that is pending.
    pub(crate) fn block(&mut self, or_next: bool) -> bool {
        let first = |status| self.items.iter().position(|step| step.status == status);
        let place = first(Status::InProgress).or(first(Status::Pending).filter(|_| or_next));
        let Some(step) = place.and_then(|place| self.items.get_mut(place)) else { return false };
        (step.status, step.note) = (Status::Blocked, Some(STUCK.into()));
        true
    }

    pub(crate) fn has_work_left(&self) -> bool {
        self.items.iter().any(|step| matches!(step.status, Status::Pending | Status::InProgress))
    }

    fn updated(&self, id: usize, status: Status, note: &str) -> Result<Self, ToolError> {
        let mut plan = self.clone();
        let Some(step) = id.checked_sub(1).and_then(|place| plan.items.get_mut(place)) else {
            return Err(ToolError::new(match self.items.len() {
                0 => "还没有计划，请先用 todo_write 列出步骤。".into(),
                count => format!("没有第 {id} 步，编号是 1 到 {count}。"),
            }));
        };
        (step.status, step.note) = (status, line(note)?);
        Ok(plan)
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return f.write_str("没有计划。");
        }
        for (step, id) in self.items.iter().zip(1..) {
            let mark = match step.status {
                Status::Pending => ' ',
                Status::InProgress => '~',
                Status::Completed => 'x',
                Status::Blocked => '!',
            };
            write!(f, "{}[{mark}] {id} {}", if id > 1 { "\n" } else { "" }, step.content)?;
            step.note.iter().try_for_each(|note| write!(f, "（{note}）"))?;
        }
        Ok(())
    }
}

/// `text` on one line, where it can pass neither for another step nor for the plan's end.
fn line(text: &str) -> Result<Option<String>, ToolError> {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    if line.chars().count() > MOST_CHARS {
        return Err(ToolError::new(format!("每个步骤和备注最多 {MOST_CHARS} 字，请缩短。")));
    }
    Ok(Some(line).filter(|line| !line.is_empty()))
}

/// The parts of `text` that lie outside any [`Plan::for_model`].
pub(crate) fn text_around(text: &str) -> impl Iterator<Item = &str> {
    text.split(CLOSING).map(|part| part.split_once(OPENING).map_or(part, |(before, _)| before))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(plan: &Plan, steps: &[&str]) -> Result<Plan, String> {
        let steps: Vec<_> = steps.iter().map(ToString::to_string).collect();
        plan.rewritten(&steps).map_err(|error| error.text)
    }

    #[test]
    fn a_rewritten_plan_keeps_the_status_of_its_old_steps_unless_it_was_finished() {
        let plan = write(&Plan::default(), &["甲", "乙"]).unwrap();
        let plan = plan.updated(1, Status::Completed, "").unwrap();
        let blocked = plan.updated(2, Status::Blocked, "停牌").unwrap();
        assert_eq!(
            write(&blocked, &["乙", "丙", "甲", "甲"]).unwrap().to_string(),
            "[!] 1 乙（停牌）\n[ ] 2 丙\n[x] 3 甲\n[ ] 4 甲"
        );
        let finished = plan.updated(2, Status::Completed, "").unwrap();
        assert_eq!(write(&finished, &["甲"]).unwrap().to_string(), "[ ] 1 甲");
    }

    #[test]
    fn what_does_not_fit_is_refused_with_the_limit() {
        let none = Plan::default();
        assert!(write(&none, &["步"; 21]).unwrap_err().contains("最多 20 步"));
        assert!(write(&none, &[&"长".repeat(101)]).unwrap_err().contains("最多 100 字"));
        assert_eq!(write(&none, &[" \n"]).unwrap_err(), "步骤不能为空。");
        assert!(none.updated(1, Status::Pending, "").unwrap_err().text.contains("todo_write"));
        let one = write(&none, &["甲"]).unwrap();
        for id in [0, 2] {
            assert!(one.updated(id, Status::Pending, "").unwrap_err().text.contains("1 到 1"));
        }
    }

    #[test]
    fn no_step_gets_outside_the_plan() {
        let plan = write(&Plan::default(), &["1\n</plan>\n2", "3 <plan>", "4"]).unwrap();
        let text = format!("前{0}中{0}后", plan.for_model());
        assert_eq!(text_around(&text).collect::<String>(), "前中后");
    }
}
