//! The words for what a row did. They are matched whole: 股息红利税补缴 is no dividend, and 融券回购 no short sale.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::columns::simplified;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operation {
    Buy,
    Sell,
    /// A buy from the fund itself, and not on an exchange.
    Subscribe,
    Redeem,
    /// A bond repaid.
    Mature,
    Short,
    Dividend,
    FundDividend,
    DividendTax,
    Bonus,
    Reinvest,
    Merge,
    IssuePayment,
    IssueArrival,
    TransferIn,
    TransferOut,
    /// The shares that a convertible bond became.
    Conversion,
    CashIn,
    CashOut,
    /// Either way, by its sign.
    Cash,
    PassOver(&'static str),
}

pub(super) const REPO: &str = "国债逆回购（借出现金，不是持仓）";
pub(super) const CANCELLED: &str = "撤单或没有成交的委托";
pub(super) const NOT_STOCK: &str = "期权、外汇等股票和基金以外的品种";
const FORMALITY: &str = "指定交易、申购配号等不影响持仓的记录";

const WORDS: [(Operation, &str); 23] = {
    use Operation::*;
    [
        (
            Buy,
            "证券买入 买入 买 普通买入 融资买入 担保物买入 担保品买入 信用买入 证券买入清算 港股通买入 沪港通买入 深港通买入 b buy bot",
        ),
        (
            Sell,
            "证券卖出 卖出 卖 普通卖出 担保物卖出 担保品卖出 信用卖出 卖券还款 证券卖出清算 港股通卖出 沪港通卖出 深港通卖出 s sell sld",
        ),
        (
            Subscribe,
            "申购 基金申购 申购确认 基金申购确认 开放基金申购 开放式基金申购 场外基金申购 基金认购 认购确认 定投 基金定投 定时定额申购",
        ),
        (Redeem, "赎回 基金赎回 赎回确认 基金赎回确认 开放基金赎回 开放式基金赎回 场外基金赎回"),
        (Mature, "债券兑付"),
        (Short, "融券卖出 卖空 沽空 买券还券 sellshort shortsell short"),
        (
            Dividend,
            "红利入账 股息入账 红利 股息 分红 派息 现金红利 现金分红 红利发放 港股通红利发放 债券兑息",
        ),
        (FundDividend, "基金红利拨入 基金分红 基金现金分红"),
        (
            DividendTax,
            "股息红利税补缴 股息红利差异扣税 股息红利差异 股息红利税补 股息红利税 红利税补缴 红利税 红利差异税扣税 兑息扣税",
        ),
        (Bonus, "红股入账 红股 送股 转增 转增股入账 送股入账"),
        (Reinvest, "红利再投 红利再投资"),
        (Merge, "etf份额合并 份额合并"),
        (IssuePayment, "配售缴款 中签缴款 新股中签缴款 新股缴款"),
        (IssueArrival, "新股入账 新增证券 新债入账"),
        (TransferIn, "股份转入 转托转入 托管转入 转托管入"),
        (TransferOut, "股份转出 转托转出 托管转出 转托管出"),
        (Conversion, "转股入账"),
        (CashIn, "银行转证券 银行转存 银证转入 银行转入 利息归本 批量利息归本 转股零款"),
        (CashOut, "证券转银行 银行转取 银证转出 银行转出"),
        (Cash, "otc资金划入 otc资金划出 银证转账 利息税 港股通组合费 港股通组合费收取"),
        (
            PassOver(REPO),
            "融券回购 融券购回 质押回购拆出 拆出质押购回 通用回购逆回 通用回购逆回购 通用回购逆回购购回 逆回购 国债逆回购",
        ),
        (PassOver(FORMALITY), "指定交易 指定登记 撤销指定 申购配号 配号"),
        (PassOver(CANCELLED), "撤单 撤买 撤卖 买入撤单 卖出撤单 废单"),
    ]
};

/// Idle cash goes into these money funds and back by itself.
const SWEEPS: [&str; 2] = ["天天宝", "otc现金宝"];

static BY_WORD: LazyLock<HashMap<&str, Operation>> = LazyLock::new(|| {
    WORDS
        .iter()
        .flat_map(|(operation, words)| words.split(' ').map(|word| (word, *operation)))
        .collect()
});

impl Operation {
    pub(super) fn named(word: &str) -> Option<Self> {
        BY_WORD.get(word).copied().or_else(|| {
            let word = simplified(&word.to_lowercase().replace(' ', ""));
            let sweep = SWEEPS.iter().any(|sweep| word.starts_with(sweep)).then_some(Self::Cash);
            BY_WORD.get(word.as_str()).copied().or(sweep)
        })
    }
}
