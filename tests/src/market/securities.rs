//! The securities that the stand-in knows. Every figure is synthetic, as is every name that
//! starts with 样例.

/// 贵州茅台 (600519.SH), in yuan.
pub const MOUTAI_PRICE: f64 = 1234.56;
pub const MOUTAI_PREV_CLOSE: f64 = 1200.0;
/// In shares. Every traded security here has this volume.
pub const MOUTAI_VOLUME: u64 = 2_500_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Stock,
    Fund,
    Bond,
    Index,
    /// A stock in the opening auction.
    Auction,
    Suspended,
    Delisted,
}

pub(super) struct Security {
    /// `sh`, `sz`, `bj`, `hk` or `us`.
    pub exchange: &'static str,
    pub code: &'static str,
    pub name: &'static str,
    pub pinyin: &'static str,
    pub kind: Kind,
    pub price: f64,
    pub prev_close: f64,
}

/// A day that opens at the previous close and trades, on average, halfway to the last price.
#[derive(Default)]
pub(super) struct Day {
    pub open: f64,
    pub high: f64,
    pub low: f64,
    pub shares: f64,
    pub amount: f64,
}

impl Security {
    pub(super) fn day(&self) -> Option<Day> {
        let idle = matches!(self.kind, Kind::Auction | Kind::Suspended | Kind::Delisted);
        (!idle).then(|| Day {
            open: self.prev_close,
            high: self.price.max(self.prev_close),
            low: self.price.min(self.prev_close),
            shares: MOUTAI_VOLUME as f64,
            amount: MOUTAI_VOLUME as f64 * (self.price + self.prev_close) / 2.0,
        })
    }
}

/// The Shenzhen codes of as many more stocks as a benchmark needs. Only Tencent quotes them.
pub const CROWD: std::ops::Range<u32> = 302_000..307_000;

pub(super) fn one_of_the_crowd(key: &str) -> Option<Security> {
    let code = key.strip_prefix("sz")?.parse().ok().filter(|code| CROWD.contains(code))?;
    Some(Security {
        exchange: "sz",
        code: code.to_string().leak(),
        name: "样例股份",
        pinyin: "ylgf",
        kind: Kind::Stock,
        price: f64::from(950 + code % 100) / 100.0,
        prev_close: 10.0,
    })
}

pub(super) fn all() -> impl Iterator<Item = Security> {
    use Kind::*;
    [
        ("sh", "600519", "贵州茅台", "gzmt", Stock, MOUTAI_PRICE, MOUTAI_PREV_CLOSE),
        ("sh", "601318", "中国平安", "zgpa", Stock, 51.0, 50.0),
        ("sh", "603001", "样例重工", "ylzg", Stock, 8.8, 8.0),
        ("sh", "603002", "样例啤酒", "ylpj", Stock, 61.2, 60.0),
        // In GBK the second byte of 亊 is `~`, Tencent's separator.
        ("sh", "603003", "样例亊业", "ylsy", Stock, 5.05, 5.0),
        ("sh", "603004", "样例竞价", "yljj", Auction, 20.0, 20.0),
        ("sh", "603005", "样例退", "ylt", Delisted, 1.5, 1.5),
        ("sh", "688981", "中芯国际", "zxgj", Stock, 78.0, 80.0),
        ("sh", "900901", "样例B股", "ylbg", Stock, 0.505, 0.5),
        ("sh", "510300", "沪深300ETF", "hs300etf", Fund, 4.004, 4.0),
        ("sh", "113001", "样例转债", "ylzz", Bond, 121.2, 120.0),
        ("sh", "000001", "上证指数", "szzs", Index, 3030.0, 3000.0),
        ("sh", "000300", "沪深300", "hs300", Index, 3960.0, 4000.0),
        ("sh", "000905", "中证500", "zz500", Index, 6060.0, 6000.0),
        ("sz", "000001", "平安银行", "payh", Stock, 9.9, 10.0),
        ("sz", "000700", "样例模塑", "ylms", Stock, 7.07, 7.0),
        ("sz", "000905", "样例港务", "ylgw", Stock, 6.06, 6.0),
        ("sz", "002001", "样例停牌", "yltp", Suspended, 3.3, 3.3),
        ("sz", "002002", "样例纸管", "ylzg", Stock, 4.4, 4.0),
        ("sz", "002594", "比亚迪", "byd", Stock, 101.0, 100.0),
        ("sz", "300750", "宁德时代", "ndsd", Stock, 230.0, 200.0),
        ("sz", "200002", "样例深B", "ylsb", Stock, 2.02, 2.0),
        ("sz", "159915", "创业板ETF", "cybetf", Fund, 2.002, 2.0),
        ("sz", "159901", "样例纳指ETF", "ylnzetf", Fund, 1.62, 1.5),
        ("sz", "160001", "样例LOF", "yllof", Fund, 1.01, 1.0),
        ("sz", "399001", "深证成指", "szcz", Index, 10100.0, 10000.0),
        ("sz", "399106", "深证综指", "szzz", Index, 2020.0, 2000.0),
        ("bj", "920001", "样例光电", "ylgd", Stock, 13.0, 10.0),
        ("bj", "430001", "样例旧码", "yljm", Delisted, 9.0, 9.0),
        ("bj", "899050", "北证50", "bz50", Index, 1010.0, 1000.0),
        ("hk", "00700", "腾讯控股", "txkg", Stock, 404.0, 400.0),
        ("hk", "80700", "腾讯控股-R", "txkgr", Stock, 363.6, 360.0),
        ("hk", "02318", "中国平安", "zgpa", Stock, 45.45, 45.0),
        ("hk", "02513", "样例智能-W", "ylznw", Stock, 150.0, 125.0),
        ("hk", "03002", "样例啤酒股份", "ylpjgf", Stock, 49.0, 50.0),
        ("hk", "09992", "泡泡玛特", "ppmt", Stock, 198.0, 200.0),
        ("hk", "HSI", "恒生指数", "hszs", Index, 20200.0, 20000.0),
        ("us", "AAPL", "苹果", "pg", Stock, 202.5, 200.0),
        ("us", "BRK.B", "伯克希尔B", "bkxeb", Stock, 396.0, 400.0),
        ("us", "BYD", "样例博彩", "ylbc", Stock, 70.7, 70.0),
        ("us", "TX", "样例钢铁", "ylgt", Stock, 30.3, 30.0),
        ("us", "SMPL", "样例食品", "ylsp", Stock, 25.25, 25.0),
        ("us", "INX", "标普500", "bp500", Index, 5050.0, 5000.0),
        ("us", "IXIC", "纳斯达克", "nsdk", Index, 15150.0, 15000.0),
    ]
    .into_iter()
    .map(|(exchange, code, name, pinyin, kind, price, prev_close)| Security {
        exchange,
        code,
        name,
        pinyin,
        kind,
        price,
        prev_close,
    })
}
