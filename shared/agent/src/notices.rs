//! The loop's own short remarks, to the model and to people.

use xclaw_core::repo::files::Attachment;
use xclaw_core::text;
use xclaw_llm::ErrorKind;

use crate::fence;

// To the model, in place of a tool's result.
pub(crate) const OUTCOME_UNKNOWN: &str = "执行被中断，结果未知（outcome unknown）：它可能已经生效。不要再次执行，请如实告知用户并请其核实。";
pub(crate) const NOT_RUN: &str = "本轮已结束，该调用没有执行。";
pub(crate) const RESULT_LOST: &str = "该调用的结果没有保存下来。";
pub(crate) const REPEATED: &str =
    "同样的调用已重复多次，这次没有执行。请使用上面已有的结果，或换一种做法。";
pub(crate) const FILES_LOST: &str = "附件未能保存。";
pub(crate) const FILES_SENT: &str = "[附件会随回答发给用户，不必给出链接]";
pub(crate) const OUTPACED: &str = "数据正被同时修改，这次没有写入，请稍后重试。";
pub(crate) const READ_ONLY: &str = "这里只能使用只读的工具。";

// To the model, between steps.
pub(crate) const WRAP_UP: &str =
    "[系统] 本轮不能再调用工具。请根据已有的结果直接回答，并说明哪些内容没有查到。";
pub(crate) const BLANK: &str = "[系统] 你刚才的回复是空的，请继续。";
pub(crate) const DROPPED: &str = "[系统] 用户的一条消息未能处理完，其中这些操作已经执行：";
pub(crate) const DESCRIBED: &str = "[系统] 视觉模型从附件图片中读到以下内容，可能有误：";
pub(crate) const UNSEEN: &str = "[系统] 下面的提示会随回答发给用户。不要猜测你没有看到的内容。";
pub(crate) const SUMMARY: &str = "[历史摘要]";

pub(crate) fn correction(why: &str) -> String {
    format!("[系统] 你的结果不合要求：{why}。请改正后重新给出完整的结果，这是唯一一次机会。")
}

pub(crate) fn images_gone(count: usize) -> String {
    format!("[系统] 这条消息的 {count} 张图片已不再提供，如有需要请用户重新发送。")
}

pub(crate) fn command_result(result: &str) -> String {
    format!("[命令的结果，已发给用户]\n{}", fence::around(result))
}

pub(crate) fn broken_calls(names: &str) -> String {
    format!(
        "[系统] 对 {names} 的调用被截断，或参数不是合法的 JSON，因此没有执行。如仍需要，请缩短参数后重新调用。"
    )
}

/// A message, after the notes that the person was sent before it, and with a line for each file.
pub(crate) fn framed(message: &str, notes: &[String], files: &[Attachment]) -> String {
    let notes: String = notes
        .iter()
        .map(|note| format!("[此前推送给用户的消息]\n{}\n\n", fence::around(note)))
        .collect();
    let names = files.iter().map(|file| file.path.as_ref().unwrap_or(&file.name));
    let files: String = names.map(|name| format!("\n[附件：{name}]")).collect();
    format!("{notes}{message}{files}")
}

// To people.
pub(crate) const STOPPED: &str = "已停止。";
pub(crate) const DELETED: &str = "这个对话已被删除。";
pub(crate) const RESET: &str = "已清空当前对话的上下文，聊天记录仍然保留。";
pub(crate) const NOTHING_TO_COMPACT: &str = "没有可以压缩的内容。";
pub(crate) const NOT_COMPACTED: &str = "模型没能写出摘要，上下文保持不变。请稍后再试。";
pub(crate) const NO_ANSWER: &str = "模型没有给出回答，请重试或换一种问法。";
pub(crate) const DECLINED: &str = "模型拒绝回答这个问题，请换一种问法。";
pub(crate) const CUT_SHORT: &str = "（回复达到长度上限，发送“继续”可接着写。）";
pub(crate) const OUT_OF_STEPS: &str =
    "本轮已达到工具调用次数上限（max_tool_iterations），未能完成回答。";
pub(crate) const OUT_OF_TOKENS: &str = "已达到本轮或今日的 token 预算，未能完成回答。";
pub(crate) const OUT_OF_TIME: &str = "本轮已达到时间上限（turn_timeout），未能完成回答。";
pub(crate) const NO_PROGRESS: &str = "连续几步都没有新的进展，已停止尝试。";
pub(crate) const FINDINGS: &str = "目前已得到的结果：";
pub(crate) const ALREADY_DONE: &str = "以下操作已经执行，请勿重复提交：";
pub(crate) const PLEASE_CHECK: &str = "执行被中断，结果未知，请核实。";
pub(crate) const ABANDONED: &str =
    "这条消息多次处理均被中断，已放弃。请确认所需的操作是否已生效，再重新发送。";
pub(crate) const UNREADABLE: &str =
    "这个对话保存的上下文无法读取。发送 /reset 清空上下文后即可继续。";

pub(crate) const CANNOT_SEE: &str = "⚠️ 图片没有被读取：当前模型不支持看图，或不接受这样的图片。管理员可以设置 vision_model，指定一个能看图的模型。";
pub(crate) const HALF_SEEN: &str = "⚠️ 图片只读出了一部分（达到 max_tokens），请分开发送。";

pub(crate) fn image_unseen(name: &str, why: &str) -> String {
    format!("⚠️ 没有读取 {}：{why}。", text::abridge(name, 60))
}

pub(crate) fn vision_failed(kind: ErrorKind) -> String {
    let why = match kind {
        ErrorKind::BadKey => "的 API Key 无效，请管理员检查 vision_api_key",
        ErrorKind::NoBalance => "的账户余额或额度不足",
        ErrorKind::RegionRefused => "不向当前地区提供服务",
        ErrorKind::UnknownModel => "不存在，请管理员检查这个设置",
        ErrorKind::Moderated => "没有给出内容",
        ErrorKind::Rejected | ErrorKind::ContextOverflow | ErrorKind::StaleReasoning => {
            "不支持看图，或不接受这样的图片"
        }
        ErrorKind::RateLimited | ErrorKind::Timeout | ErrorKind::Unavailable => {
            "暂时不可用，请稍后重新发送"
        }
    };
    format!("⚠️ 图片没有被读取：视觉模型（vision_model）{why}。")
}

pub(crate) fn unchecked(figures: &[&str]) -> String {
    const MOST: usize = 8;
    let shown: Vec<_> = figures.iter().take(MOST).map(|figure| text::abridge(figure, 24)).collect();
    let more = if figures.len() > MOST { " 等" } else { "" };
    format!(
        "⚠️ 未经核实的数字：{}{more}。它们没有出现在工具结果或你的消息里，可能是模型推算或记错的，请核对后再用。",
        shown.join("、")
    )
}

/// At most `chars` characters of a result from `offset` on, and a note on the way to the rest.
pub(crate) fn page<'a>(
    result: &'a str,
    offset: usize,
    chars: usize,
    reference: Option<&str>,
) -> (&'a str, String) {
    const ROOM_FOR_THE_NOTE: usize = 200;
    let (_, rest) = text::split_at_char(result, offset);
    if text::split_at_char(rest, chars).1.is_empty() {
        return (rest, String::new());
    }
    let shown = chars - ROOM_FOR_THE_NOTE;
    let (page, _) = text::split_at_char(rest, shown);
    let Some(reference) = reference else { return (page, "\n[已截断]".into()) };
    let note = format!(
        "\n[已截断，共 {} 个字符。继续读取请用 call_tool 调用 read_more，参数 {{\"result\":\"{reference}\",\"offset\":{}}}]",
        result.chars().count(),
        offset + shown,
    );
    (page, note)
}

pub(crate) fn compacted(before: u64, after: u64) -> String {
    format!("上下文已压缩为摘要：约 {before} → {after} tokens。")
}
