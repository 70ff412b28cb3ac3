//! Charts as attachments of a result.

use xclaw_agent::Output;
use xclaw_charts::{Candlesticks, Caption, ChartError, Picture};
use xclaw_finance::Period;
use xclaw_market::{BarsRequest, MarketData, Source};

use super::subject::{Subject, title};

/// Draws the last `shown` of the bars that `request` gave.
pub(super) async fn with_candlesticks(
    output: Output,
    data: &MarketData,
    subject: &Subject,
    request: BarsRequest,
    shown: usize,
) -> Output {
    let history = &subject.history;
    // Asked for apart, and mostly from the cache, so that a flaw in the older bars only shortens
    // the averages.
    let more = BarsRequest { warm_up: request.warm_up + Candlesticks::WARM_UP, ..request };
    let longer = data.history(&history.symbol, more).await.map(|longer| longer.bars);
    let bars = longer.ok().filter(|bars| bars.ends_with(&history.bars));
    let bars = bars.unwrap_or_else(|| history.bars.clone());
    let shows = match history.period {
        Period::Daily => "日K线图",
        Period::Weekly => "周K线图",
        Period::Monthly => "月K线图",
    };
    let caption = caption(subject, shows);
    let (stem, title) = (format!("{}-candles", history.symbol), caption.title.clone());
    let chart = Candlesticks { caption, period: history.period, warm_up: bars.len() - shown, bars };
    attach(output, &stem, &title, move || chart.draw()).await
}

/// `shows` says in Chinese what kind of chart it is.
pub(crate) fn caption(subject: &Subject, shows: &str) -> Caption {
    let history = &subject.history;
    Caption {
        symbol: Some(history.symbol.clone()),
        title: format!("{}{shows}", title(&subject.listing)),
        currency: history.currency,
        adjust: (history.source != Source::File).then_some(history.adjust),
        source: history.source.id().into(),
        stale: history.stale,
    }
}

/// Adds `<stem>.png` and `<stem>.svg`. A chart that fails costs only itself, never the figures.
pub(crate) async fn attach(
    mut output: Output,
    stem: &str,
    title: &str,
    draw: impl FnOnce() -> Result<Picture, ChartError> + Send + 'static,
) -> Output {
    let drawn = tokio::task::spawn_blocking(draw).await;
    match drawn.unwrap_or_else(|error| Err(ChartError::Render(error.to_string()))) {
        Ok(Picture { svg, png }) => output
            .with_attachment(format!("{stem}.png"), title, png)
            .with_attachment(format!("{stem}.svg"), title, svg),
        Err(error) => {
            tracing::warn!(%error, chart = stem, "a chart could not be drawn");
            output.text += "\n图表未能生成，以上数字不受影响。";
            output
        }
    }
}
