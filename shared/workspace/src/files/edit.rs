//! `edit`.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use xclaw_agent::{Effect, Output, Risk, Ruling, Tool, ToolContext, ToolError};

use super::change::{Rewrite, Writer};
use super::encoding::with_line_ends_of;

/// 把文件里恰好出现一次的 old 换成 new
#[derive(Clone, Deserialize, JsonSchema)]
pub(super) struct Args {
    path: String,
    /// 原文，含缩进，不含行号
    old: String,
    new: String,
}

impl Rewrite for Args {
    fn path(&self) -> &str {
        &self.path
    }

    /// LF and CRLF match each other, since `read_file` shows no difference.
    fn apply(&self, text: Option<&str>) -> Result<String, String> {
        let text = text.ok_or("文件不存在；新建文件请用 write_file")?;
        let [plain, old, new] = [text, &self.old, &self.new].map(|it| it.replace("\r\n", "\n"));
        if old.is_empty() {
            return Err("old 不能为空".into());
        }
        if old == new {
            return Err("old 和 new 相同".into());
        }
        let start = only_place(&plain, &old)?;
        let (head, rest) = text.split_at(offset_in(text, start + old.len()));
        let (head, replaced) = head.split_at(offset_in(text, start));
        // A file may mix its line ends, so the nearest one decides.
        let model = [replaced, rest].into_iter().find(|it| it.contains('\n')).unwrap_or(text);
        Ok(format!("{head}{}{rest}", with_line_ends_of(model, &new)))
    }
}

/// Searching from both ends also finds matches that overlap.
fn only_place(text: &str, old: &str) -> Result<usize, String> {
    let line = |at| text.split_at(at).0.matches('\n').count() + 1;
    match text.find(old).zip(text.rfind(old)) {
        None => Err("没有找到 old。请先用 read_file 核对，缩进和空格都要一致".into()),
        Some((first, last)) if first == last => Ok(first),
        Some((first, last)) => Err(format!(
            "old 出现了 {} 次（最先在第 {} 行，最后在第 {} 行）。请多带些上下文，使它唯一",
            text.matches(old).count().max(2),
            line(first),
            line(last),
        )),
    }
}

/// Where an offset that counts each CRLF as one byte lies in `text`.
fn offset_in(text: &str, plain: usize) -> usize {
    let ends = text.match_indices("\r\n").enumerate();
    plain + ends.take_while(|(earlier, (at, _))| at - earlier < plain).count()
}

pub(super) struct Edit(pub Writer);

#[async_trait]
impl Tool for Edit {
    type Args = Args;

    const NAME: &'static str = "edit";
    const EFFECT: Effect = Effect::Outside;
    const RISK: Risk = Risk::Medium;
    const LISTED: bool = true;

    async fn judge(&self, args: &Args, context: &ToolContext) -> Result<Ruling, ToolError> {
        self.0.propose(args, context).await
    }

    async fn run(&self, args: Args, context: &ToolContext) -> Result<Output, ToolError> {
        self.0.write(args, context).await
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..<_>::default() })]

        #[test]
        fn only_the_match_changes_whatever_the_line_ends(
            head in "(a|茅|\n|\r\n){0,12}",
            tail in "(a|茅|\n|\r\n){0,12}",
            end in "\n|\r\n",
        ) {
            let edit = Args { path: String::new(), old: "<\n>".into(), new: "1\n2\n".into() };
            let edited = edit.apply(Some(&format!("{head}<{end}>{tail}")));
            prop_assert_eq!(edited, Ok(format!("{head}1{end}2{end}{tail}")));
        }
    }
}
