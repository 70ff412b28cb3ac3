//! Which column holds what. Columns that are not named here, account numbers among them, are never read.

use crate::table::Row;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Date,
    Time,
    Operation,
    Code,
    Isin,
    Name,
    Market,
    Currency,
    Shares,
    Price,
    Gross,
    /// The signed change of cash, fees included.
    Net,
    Balance,
    TotalFee,
    Commission,
    OtherFee,
    Rate,
    Status,
    /// 富途's `300@12.5`.
    Filled,
    Category,
    /// Whether a row of IBKR's is an order, one of its fills, or a lot.
    Detail,
    Flags,
    Description,
}

/// In the order of [`Field`], each with its most trusted name first.
const NAMES: [&str; 23] = [
    "成交日期 交易日期 tradedate 发生日期 业务日期 日期 date 日期/时间 date/time datetime 清算日期 交割日期 交收日期 \
     确认日期 委托日期 settledate 结算日期",
    "成交时间 交易时间 filltime tradetime 发生时间 时间 time 日期/时间 date/time datetime",
    "业务名称 业务类型 业务标志 摘要 操作 买卖类别 交易类别 交易类型 买卖标志 买卖方向 交易方向 委托类别 方向 买卖 buy/sell \
     side direction",
    "证券代码 股票代码 基金代码 symbol 代码",
    "isin",
    "证券名称 股票名称 基金名称 证券简称 名称 name 证券中文全称",
    "交易市场 市场名称 市场 交易所 交易所名称 市场类别 market markets",
    "币种 货币 货币单位 currency currencyprimary",
    "成交数量 成交股数 发生数量 成交份额 确认份额 fillqty 数量 quantity",
    "成交价格 成交均价 成交价 fillprice t.price tradeprice 交易价格 价格 price",
    "成交金额 成交额 fillamount trademoney proceeds 收益",
    "发生金额 清算金额 总发生金额 资金发生数 收付金额 变动金额 amount 金额",
    "资金本次余额 资金余额 剩余金额 本次金额 后资金额 余额",
    "总费用 合计费用 费用合计 totalfees total",
    "佣金 手续费 净佣金 comm/fee 佣金/税 ibcommission commission",
    "印花税 过户费 清算费 结算费 交易规费 规费 经手费 证管费 财汇局征费 附加费 其他费 其他杂费 其他费用 其它费用 taxes",
    "结算汇率 汇率",
    "交易状态 成交状态 委托状态 状态 成交类型 status",
    "已成交@均价 filled@avgprice",
    "资产分类 assetcategory assetclass",
    "datadiscriminator levelofdetail",
    "code open/closeindicator",
    "描述 description",
];

/// Columns that only mainland brokers have.
const MAINLAND: [&str; 6] = ["过户费", "股东代码", "股东账户", "股东账号", "清算金额", "发生金额"];
const IBKR: [&str; 3] = ["datadiscriminator", "ibcommission", "currencyprimary"];

pub(super) struct Columns {
    pub header: Row,
    at: [Vec<usize>; NAMES.len()],
    /// Whether sums are in yuan unless a row says otherwise.
    pub is_mainland: bool,
    /// Whether quantities and commissions have signs, and times may be New York's.
    pub is_ibkr: bool,
}

impl Columns {
    pub(super) fn of(header: &Row) -> Self {
        let names: Vec<_> = header.cells().map(name).collect();
        let mut at = NAMES.map(|known| {
            let named =
                |known| (0..names.len()).filter(|&at| names[at] == known).collect::<Vec<_>>();
            known.split_whitespace().flat_map(named).collect::<Vec<_>>()
        });
        // An empty 成交数量 must not fall back on the order's 数量.
        for field in [Field::Shares, Field::Price, Field::Gross, Field::Net] {
            let best = at[field as usize].first().map(|&best| &names[best]);
            at[field as usize].retain(|&at| Some(&names[at]) == best);
        }
        // Only moomoo means its fees by Total.
        let is_futu = !at[Field::Filled as usize].is_empty();
        at[Field::TotalFee as usize].retain(|&at| is_futu || names[at] != "total");
        // IBKR's Chinese header says 代码 for the symbol, and again for its flags.
        if !at[Field::Detail as usize].is_empty() && at[Field::Code as usize].len() > 1 {
            let flags = at[Field::Code as usize].split_off(1);
            at[Field::Flags as usize].extend(flags);
        }
        let has_any = |known: &[&str]| names.iter().any(|name| known.contains(&name.as_str()));
        Self {
            header: header.clone(),
            at,
            is_mainland: has_any(&MAINLAND),
            is_ibkr: has_any(&IBKR),
        }
    }

    pub(super) fn at(&self, field: Field) -> &[usize] {
        &self.at[field as usize]
    }

    pub(super) fn has(&self, field: Field) -> bool {
        !self.at(field).is_empty()
    }

    /// The name of a column that a table of trades cannot do without.
    pub(super) fn missing(&self) -> Option<&'static str> {
        use Field::*;
        [
            (self.has(Code) || self.has(Isin), "证券代码"),
            (self.has(Operation) || self.is_ibkr, "操作（或业务名称、买卖标志）"),
            (self.has(Shares), "成交数量"),
            (self.has(Price) || self.has(Gross), "成交价格"),
            (self.has(Date) || self.has(Time), "成交日期"),
        ]
        .into_iter()
        .find_map(|(present, name)| (!present).then_some(name))
    }
}

pub(super) fn is_header(row: &Row) -> bool {
    use Field::*;
    if row.width() < 4 {
        return false;
    }
    let columns = Columns::of(row);
    let kinds: [&[Field]; 5] =
        [&[Date, Time], &[Code, Isin], &[Operation], &[Shares], &[Price, Gross]];
    kinds.iter().filter(|kind| kind.iter().any(|&field| columns.has(field))).count() >= 4
}

/// A heading without its unit, spaces and case. 手 is kept, so that lots are never read as shares.
fn name(heading: &str) -> String {
    let bare = match heading.split_once(['(', '[']) {
        Some((bare, unit)) if !unit.starts_with(['手', '万']) => bare,
        _ => heading,
    };
    simplified(&bare.to_lowercase().replace([' ', '_', '*'], ""))
}

/// Enough for the headings and words of brokers in Hong Kong.
pub(super) fn simplified(text: &str) -> String {
    const OTHER: &str = "帐碼稱狀態數價時間場計費買賣幣種額單證敗滬";
    const SIMPLE: &str = "账码称状态数价时间场计费买卖币种额单证败沪";
    let simple =
        |c| OTHER.chars().zip(SIMPLE.chars()).find(|pair| pair.0 == c).map_or(c, |pair| pair.1);
    text.chars().map(simple).collect()
}
