//! Each source's articles, notices and flashes.

use encoding_rs::UTF_8;
use serde_json::{Value, json};
use xclaw_finance::Symbol;

use super::Story;
use crate::fetch::{Host, encode};
use crate::research::json::{self, Field};
use crate::research::part::Attempt;
use crate::research::{datacenter, document, yahoo};
use crate::{MarketData, Source, SourceError};

const SEARCH: Host = Host {
    name: "search-api-web.eastmoney.com",
    referer: "https://so.eastmoney.com/",
    encoding: UTF_8,
};
const FLASHES: Host = Host {
    name: "np-weblist.eastmoney.com",
    referer: "https://kuaixun.eastmoney.com/",
    encoding: UTF_8,
};
pub(super) const NOTICES: Host =
    Host { name: "np-anotice-stock.eastmoney.com", referer: datacenter::REFERER, encoding: UTF_8 };
const SZSE: Host = Host { name: "www.szse.cn", referer: "https://www.szse.cn/", encoding: UTF_8 };

/// More than are shown, because a search ranks by relevance and not by date.
const ASKED: usize = 50;
const TITLE_CHARS: usize = 120;
const SUMMARY_CHARS: usize = 160;

type Feed<'a> = Attempt<'a, Vec<Story>>;

fn titled(row: &Value) -> Option<Story> {
    Some(Story { title: row["title"].prose(TITLE_CHARS)?, ..Story::default() })
}

/// `codes` are separated by commas. The newest come first.
pub(super) fn notices_of(codes: &str, rows: usize, page: usize) -> String {
    format!(
        "/api/security/ann?sr=-1&page_size={rows}&page_index={page}&ann_type=A&client_source=web\
         &stock_list={codes}"
    )
}

pub(super) fn concerns(row: &Value, symbol: &Symbol) -> bool {
    row["codes"].as_array().into_iter().flatten().any(|it| it["stock_code"] == symbol.code())
}

pub(super) fn notice(row: &Value) -> Option<Story> {
    Some(Story {
        category: row["columns"][0]["column_name"].name(),
        url: document("H2", &row["art_code"]),
        published_at: row["display_time"].beijing_time(),
        notice_date: row["notice_date"].date(),
        ..titled(row)?
    })
}

impl MarketData {
    pub(super) fn eastmoney_articles(&self, name: &str) -> Feed<'_> {
        // Nobody writes the `-W` that marks a Hong Kong company's share structure.
        let marked = name.rsplit_once('-').filter(|(_, mark)| mark.is_ascii() && !name.is_ascii());
        let query = json!({
            "uid": "",
            "keyword": marked.map_or(name, |(name, _)| name),
            "type": ["cmsArticleWebOld"],
            "client": "web",
            "clientType": "web",
            "clientVersion": "curr",
            "param": {"cmsArticleWebOld": {
                "searchScope": "default",
                "sort": "default",
                "pageIndex": 1,
                "pageSize": ASKED,
                "preTag": "",
                "postTag": "",
            }},
        });
        let target = format!("/search/jsonp?cb=cb&param={}", encode(&query.to_string()));
        self.attempt(Source::Eastmoney, SEARCH, target, |reply| {
            // A throttled client gets a reply without this list, which counts as a failure.
            json::rows(&json::object(reply)?["result"]["cmsArticleWebOld"], |row| {
                Some(Story {
                    summary: row["content"].prose(SUMMARY_CHARS),
                    publisher: row["mediaName"].name(),
                    url: row["url"].link(),
                    published_at: row["date"].beijing_time(),
                    ..titled(row)?
                })
            })
        })
    }

    pub(super) fn yahoo_articles(&self, symbol: &Symbol) -> Feed<'_> {
        let (ticker, market) = (yahoo::ticker(symbol), symbol.market());
        let target = format!("/v1/finance/search?q={ticker}&quotesCount=0&newsCount=20");
        self.attempt(Source::Yahoo, yahoo::HOST, target, move |reply| {
            let stories = json::rows(&json::object(reply)?["news"], |row| {
                let story = Story {
                    publisher: row["publisher"].name(),
                    url: row["link"].link(),
                    published_at: row["providerPublishTime"].epoch(market),
                    ..titled(row)?
                };
                // A search also finds articles that have nothing to do with the company.
                let mut tickers = row["relatedTickers"].as_array().into_iter().flatten();
                Some(tickers.any(|related| *related == ticker).then_some(story))
            })?;
            Ok(json::some(stories.into_iter().flatten().flatten().collect()))
        })
    }

    pub(super) fn eastmoney_flashes(&self) -> Feed<'_> {
        let target = format!(
            "/comm/web/getFastNewsList?client=web&biz=web_724&fastColumn=102&sortEnd=\
             &pageSize={ASKED}&req_trace={}",
            self.clock.now().as_millisecond()
        );
        self.attempt(Source::Eastmoney, FLASHES, target, |reply| {
            json::rows(&json::object(reply)?["data"]["fastNewsList"], |row| {
                let summary = row["summary"].prose(SUMMARY_CHARS);
                let story = match titled(row) {
                    Some(story) => Story { summary, ..story },
                    None => Story { title: summary?, ..Story::default() },
                };
                Some(Story { published_at: row["showTime"].beijing_time(), ..story })
            })
        })
    }

    pub(super) fn eastmoney_notices<'a>(&'a self, symbol: &'a Symbol) -> Feed<'a> {
        self.attempt(Source::Eastmoney, NOTICES, notices_of(symbol.code(), 20, 1), move |reply| {
            json::rows(&json::object(reply)?["data"]["list"], |row| {
                notice(row).filter(|_| concerns(row, symbol))
            })
        })
    }

    pub(super) fn szse_notices(&self, symbol: &Symbol) -> Feed<'_> {
        let body = json!({
            "stock": [symbol.code()],
            "channelCode": ["listedNotice_disc"],
            "pageSize": 20,
            "pageNum": 1,
        });
        Attempt::new(Source::Szse, SZSE, async move {
            self.fetcher.post(SZSE, "/api/disc/announcement/annList", &body, read_szse).await
        })
    }
}

fn read_szse(reply: &str) -> Result<Option<Vec<Story>>, SourceError> {
    json::rows(&json::object(reply)?["data"], |row| {
        let file = |path| Value::from(format!("https://disc.static.szse.cn/download{path}")).link();
        Some(Story {
            url: row["attachPath"].as_str().and_then(file),
            // Its time of day can be a midnight that stands for none.
            notice_date: row["publishTime"].date(),
            ..titled(row)?
        })
    })
}
