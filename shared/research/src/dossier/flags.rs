//! Warnings that need no judgement: from the name, the trading, the bars and announcements' titles.

use jiff::civil::Date;
use rust_decimal::Decimal;
use xclaw_finance::{Bar, Board, Market, Status, half_width};
use xclaw_market::Source;

use super::shelf::days_between;
use super::{Dossier, Flags};

const NOTICE_DAYS: i64 = 90;
const DELISTING: [&str; 4] = ["终止上市", "退市风险", "强制退市", "退市整理"];
const BAD: [&str; 18] = [
    "立案",
    "处罚",
    "警示函",
    "公开谴责",
    "问询函",
    "其他风险警示",
    "预亏",
    "预减",
    "减持",
    "冻结",
    "违约",
    "逾期",
    "重整",
    "诉讼",
    "无法表示意见",
    "保留意见",
    "留置",
    "资金占用",
];
/// A title with one of these ends or denies the trouble that it names.
const RELIEF: [&str; 9] = [
    "撤销",
    "解除",
    "不存在",
    "不减持",
    "终止减持",
    "不予",
    "未被",
    "无保留意见",
    "非经营性资金占用及",
];
/// These leave the market without the shares doing so.
const OTHER_PAPER: [&str; 4] = ["债", "存托", "优先股", "H股"];
/// A title with one of these is about the shares, whatever else it names.
const SHARES: [&str; 4] = ["公司股票", "关于股票", "及股票", "A股"];

impl Dossier {
    pub(crate) async fn flags(&self) -> Flags {
        let mut flags = Flags::default();
        let Flags { grave, others } = &mut flags;
        if self.is_mainland_company() {
            // With `as_of` the name has lost its marks.
            let name = half_width(&self.listing.name);
            if name.starts_with("退市") || name.ends_with('退') {
                grave.push("名称带“退”，处于退市整理期或已退市".into());
            } else if name.contains("*ST") {
                grave.push("被实施退市风险警示（*ST）".into());
            } else if name.contains("ST") {
                others.push("被实施其他风险警示（ST）".into());
            }
            if self.price < Decimal::ONE && self.rules.board() != Board::BShare {
                others.push("股价低于 1 元，有面值退市的风险".into());
            }
        }
        let idle = Bar::suspensions(&self.history.bars).pop() == Some(true);
        let date = self.date;
        match self.quote.as_ref().map(|quote| quote.status) {
            Some(Status::Delisted) => grave.push("已退市或代码已停用".into()),
            Some(Status::Suspended) => grave.push("停牌中".into()),
            _ if self.behind && self.history.source == Source::File => {
                others.push(format!("行情文件只到 {date}"));
            }
            _ if self.behind => grave.push(format!("{date} 之后没有成交记录，可能已停牌")),
            status if idle && status != Some(Status::Traded) => {
                grave.push(format!("{date} 没有成交，可能已停牌"));
            }
            _ => {}
        }
        let risk = self.risk();
        if let Some(volatility) = risk.volatility_20_pct.filter(|it| *it >= 60.0) {
            others.push(format!("近 20 日年化波动率高达 {volatility:.0}%"));
        }
        if let Some(fall) = risk.drawdown_pct.filter(|it| *it >= 30.0) {
            others.push(format!("较近 {} 日的最高收盘价已下跌 {fall:.0}%", risk.days));
        }
        if self.is_mainland_company()
            && let Some(list) = &self.news().await.announcements
        {
            let dated = list.value.items.iter();
            let dated = dated.filter_map(|it| Some((self.date_of(it)?, it.title.as_str())));
            flags.read_notices(dated.filter(|it| days_between(it.0, self.day()) <= NOTICE_DAYS));
        }
        flags
    }

    /// What [`Self::flags`] could not look at, so that its silence is not taken for safety.
    pub(super) async fn unchecked(&self) -> Vec<String> {
        let mainland = self.is_mainland_company();
        let unnamed = self.as_of.is_some() || self.listing.known_name().is_none();
        let abroad = self.rules.market() != Market::Cn && !self.listing.symbol.is_index();
        let unread = abroad || (mainland && self.news().await.announcements.is_none());
        let all = [
            (mainland && unnamed, "是否被 ST 未知"),
            (self.as_of.is_none() && self.quote.is_none(), "是否停牌未能核实"),
            (unread, "公告未能核查"),
        ];
        all.into_iter().filter(|(is, _)| *is).map(|(_, what)| what.into()).collect()
    }

    fn is_mainland_company(&self) -> bool {
        self.rules.market() == Market::Cn
            && !matches!(
                self.rules.board(),
                Board::Index | Board::Fund | Board::Bond | Board::Other
            )
    }
}

impl Flags {
    /// `notices` are newest first. Each keyword is told once, with its latest date.
    pub(super) fn read_notices<'a>(&mut self, notices: impl IntoIterator<Item = (Date, &'a str)>) {
        let (mut told, mut lifted) = (Vec::new(), false);
        for (date, title) in notices {
            let has = |word: &&str| title.contains(word);
            if RELIEF.iter().any(has) {
                lifted |= title.contains("撤销退市风险") && !title.contains("申请");
                continue;
            }
            let delisting = DELISTING.into_iter().find(has);
            let of_shares = SHARES.iter().any(has) || !OTHER_PAPER.iter().any(has);
            let delisting = delisting.filter(|_| !lifted && of_shares);
            let word = delisting.or(BAD.into_iter().find(has));
            let Some(word) = word.filter(|word| !told.contains(word)) else { continue };
            told.push(word);
            let list = if delisting.is_some() { &mut self.grave } else { &mut self.others };
            list.push(format!("{date} 的公告标题提到“{word}”"));
        }
    }
}
