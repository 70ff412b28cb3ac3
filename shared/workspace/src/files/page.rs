//! As many whole lines as one result can hold.

use xclaw_core::limits::TOOL_RESULT_CHARS;

/// Leaves room for a remark, so that a page is never cut again.
const PAGE_CHARS: usize = TOOL_RESULT_CHARS - 1000;

pub(super) fn fitting(lines: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut chars = 0;
    let fits = |line: &String| {
        chars += line.chars().count() + 1;
        chars <= PAGE_CHARS
    };
    lines.into_iter().take_while(fits).collect()
}

/// What follows a list of `shown` out of `total`. `unit` names what was counted.
pub(super) fn tally(shown: usize, total: usize, unit: &str) -> String {
    match shown {
        _ if shown < total => format!("\n[共 {total} {unit}，只显示前 {shown} 个；请缩小范围]"),
        0 => format!("[共 0 {unit}；不含被忽略的文件和密钥文件]"),
        _ => format!("\n[共 {total} {unit}]"),
    }
}
