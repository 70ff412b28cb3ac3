//! Trying the chat platforms, the sources of market data and the search providers.

use std::collections::BTreeMap;

use futures::future::join_all;
use xclaw_channels::{Channel, SendError};
use xclaw_core::Settings;
use xclaw_core::http::Http;
use xclaw_market::{Probe, Source};
use xclaw_web::SearchProbe;

use super::{Depth, Finding, Grade, UNANSWERED};
use crate::App;

pub(super) async fn channels(app: &App, depth: Depth) -> Vec<Finding> {
    let mut checks = Vec::new();
    for enabled in app.channels().enabled() {
        checks.push(channel(enabled, depth));
    }
    join_all(checks).await.concat()
}

async fn channel(channel: &Channel, depth: Depth) -> Vec<Finding> {
    let name = channel.name();
    let way =
        if channel.uses_socket() { "a long connection".into() } else { format!("/webhook/{name}") };
    let way = Finding::new(Grade::Ok, name, format!("takes messages through {way}"));
    if !depth.is_online() {
        return vec![way];
    }
    let failed = |why: &str| Finding::new(Grade::Fail, name, why);
    let network =
        "try again, and check `outbound_proxy` and that this network can reach the platform";
    let tried = match depth.within(channel.check()).await {
        Some(Ok(text)) => Finding::new(Grade::Ok, name, text),
        // Its text says what to do.
        Some(Err(SendError::Setup(why))) => failed(&why),
        Some(Err(SendError::Passing { why, .. })) => failed(&why).advising(network),
        Some(Err(error)) => failed(&error.to_string())
            .advising(format!("go through the steps in docs/channels/{name}.md")),
        None => failed(UNANSWERED).advising(network),
    };
    vec![way, tried]
}

pub(super) async fn quotes(app: &App, depth: Depth) -> Vec<Finding> {
    if !depth.is_online() {
        return Vec::new();
    }
    let (settings, clock) = (app.settings(), app.db().shared_clock());
    let checks = xclaw_market::check_sources(Http::default(), &settings.market, clock);
    let Some(outcomes) = depth.within(checks).await else {
        return vec![Finding::new(Grade::Fail, "quotes", UNANSWERED).advising(relay(settings))];
    };
    let finding = |(source, outcome): (Source, Result<(), String>)| {
        // Many networks cannot reach the last resorts, and quotes work without them.
        let needed = matches!(source, Source::Tencent | Source::Sina);
        match outcome {
            Ok(()) => Finding::new(Grade::Ok, source.id(), "gave a quote"),
            Err(why) => {
                let grade = if needed { Grade::Fail } else { Grade::Warn };
                Finding::new(grade, source.id(), why).advising(relay(settings))
            }
        }
    };
    outcomes.into_iter().map(finding).collect()
}

/// Most of these hosts have another to stand in for them, so a failure is a warning.
pub(super) async fn other_data(app: &App, depth: Depth) -> Vec<Finding> {
    if !depth.is_online() {
        return Vec::new();
    }
    let settings = app.settings();
    let probe = Probe::new(Http::default(), &settings.market, app.db().clone());
    let finished = depth.within(Box::pin(probe.run())).await.is_some();
    let (mut answered, mut failed) = (0, BTreeMap::<_, Vec<_>>::new());
    for (host, outcome) in probe.outcomes() {
        match outcome {
            Ok(()) => answered += 1,
            Err(error) => failed.entry(error.to_string()).or_default().push(host),
        }
    }
    let warning = |text: String| Finding::new(Grade::Warn, "data", text).advising(relay(settings));
    let mut findings = Vec::new();
    if answered > 0 {
        let text = format!("{answered} hosts of bars, names, figures, news and rankings answered");
        findings.push(Finding::new(Grade::Ok, "data", text));
    }
    findings
        .extend(failed.iter().map(|(why, hosts)| warning(format!("{}: {why}", hosts.join(", ")))));
    findings.extend((!finished).then(|| warning(format!("some hosts {UNANSWERED}"))));
    findings
}

fn relay(settings: &Settings) -> &'static str {
    match settings.market.relay_url {
        Some(_) => {
            "check that the relay at `market_relay_url` runs, admits this address and can reach the source; see docs/relay.md"
        }
        None => {
            "some sources block AWS and other cloud addresses: run the relay in infra/relay on another network, and set `market_relay_url`; see docs/relay.md"
        }
    }
}

pub(super) async fn search(app: &App, depth: Depth) -> Vec<Finding> {
    if !depth.is_online() || !app.registry().contains("web_search") {
        return Vec::new();
    }
    let probes = SearchProbe::all(&app.0.extensions.web).into_iter();
    join_all(probes.map(|probe| provider(probe, depth))).await
}

async fn provider(probe: SearchProbe, depth: Depth) -> Finding {
    let found =
        |grade, text: &str| Finding::new(grade, "search", format!("{} {text}", probe.name()));
    // It is there without anyone having chosen it.
    let grade = if probe.is_default() { Grade::Warn } else { Grade::Fail };
    match depth.within(probe.run()).await {
        Some(Ok(())) => found(Grade::Ok, "answered"),
        Some(Err(why)) => found(grade, &why).advising(probe.advice()),
        None => found(grade, UNANSWERED).advising(probe.advice()),
    }
}
