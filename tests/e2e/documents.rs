//! Documents that other programs wrote, read by the real binary. They are synthetic.

use std::process::Command;

use serde_json::json;

use crate::files::{tool, upload};
use crate::{assert_has, product};

const TITLE: &str = "合成数据：甲公司 2025 年报 R&D";
const TABLE: &str = "| 项目 | 本期 | 上期 |\n|---|---|---|\n\
                     | 营业收入 | 1,234.56 | -7.8% |\n| 其他收益 |  | 90 |";

#[tokio::test]
async fn each_document_reads_back_or_says_what_is_wrong_with_it() {
    let Some(python) = std::env::var_os("TEST_DOCUMENTS_PYTHON") else { return };
    // As on Lambda, where a reader gets half of the memory.
    let memory = [("AWS_LAMBDA_FUNCTION_MEMORY_SIZE".into(), "256".into())];
    let product = product().await.with_variables(memory.into());
    let mut writer = Command::new(python);
    writer.args(["-c", include_str!("../oracles/documents.py")]).current_dir(product.home());
    assert!(writer.status().unwrap().success());
    let server = product.start().await;
    let read = async |name: &str| {
        upload(&server, name, std::fs::read(product.home().join(name)).unwrap()).await;
        tool(&server, "read_file", json!({ "path": name })).await
    };

    let refused = [
        ("corrupt", "损坏", &["cut-cid.pdf", "circular.pdf", "deep.docx"][..]),
        ("corrupt", "损坏", &["cut-report.docx", "cut-report.xlsx", "cut-report.pptx"]),
        ("encrypted", "加密", &["locked.pdf", "locked.docx"]),
        ("image_only", "只有图片", &["scan.pdf", "scan.docx"]),
        ("too_large", "200 MiB", &["bomb.docx"]),
        #[cfg(target_os = "linux")]
        ("out_of_memory", "内存", &["greedy.pdf"]),
    ];
    for (error, words, names) in refused {
        for name in names {
            let outcome = read(name).await;
            assert_eq!(outcome["data"]["error"], error, "{name}: {outcome}");
            assert_has(&outcome["text"], words);
        }
    }

    let page = format!("[第 1 页]\n{TITLE}\n\n{TABLE}");
    let texts = [
        ("cid.pdf", page.clone()),
        ("embedded.pdf", page.clone()),
        (
            "wrapped.pdf",
            "[第 1 页]\n| A long label<br>that wraps | 5 |\n|---|---|\n| B | 6 |".into(),
        ),
        ("no-copying.pdf", page.clone()),
        (
            "mixed.pdf",
            "[第 1 页]\nBold 1100.50\ndrawn first, and lower\nDRAFT\n\n\
             [第 2 页：只有图片，没有可提取的文字]"
                .into(),
        ),
        (
            "report.docx",
            format!(
                "# {TITLE}\n- 利润 100^1\n\n{TABLE}\n| 合计 |  | 甲\\|乙<br>丙 |\n\n[页眉] 单位：万元"
            ),
        ),
        (
            "report.xlsx",
            format!(
                "## 工作表：合成数据甲公司 2025 年报 R&D\n\n{TABLE}\n\n## 工作表：格式\n\n\
                 | 000001 | 7.25% | 2025-03-04 | 2025-03-04 09:31:05 | TRUE | =A1*2（公式未计算） |  |\n\
                 |---|---|---|---|---|---|---|\n|  |  |  |  |  |  | 角落 |"
            ),
        ),
        (
            "report.pptx",
            format!(
                "{page}\n\n[备注] 先讲收入\n\n[第 2 页]\n[图表数据]\n\n\
                 |  | 一季度 | 二季度 |\n|---|---|---|\n| 毛利率 | 91.5% | 90.0% |"
            ),
        ),
    ];
    for (name, text) in texts {
        assert_eq!(read(name).await["text"], text, "{name}");
    }
}
