use xclaw_llm::ErrorKind;
use xclaw_testkit::Gate;
use xclaw_testkit::model::Answer;

use super::*;

fn passing(status: u16) -> Answer {
    Answer::error(status, "{}").header("retry-after", 0)
}

#[tokio::test]
async fn a_rate_limit_and_an_outage_are_waited_out() {
    for api in APIS {
        let server =
            ModelServer::scripted(vec![passing(429), passing(529), Answer::text("好")]).await;
        let (reply, shown) = watch(&client(settings(&server, api), None)).await;
        assert_eq!([reply.unwrap().text(), shown.concat()], ["好"; 2]);
    }
}

#[tokio::test]
async fn what_retrying_cannot_mend_fails_at_once_with_a_plain_message() {
    let error = |status, error| Answer::error(status, format!("{:#}", json!({"error": error})));
    let region = json!({"code": "unsupported_country_region_territory"});
    let (generic, refused) = ("AI 调用失败，请稍后重试。", "服务商拒绝了这个请求");
    let cases = [
        (error(402, json!({"message": "pay up"})), ErrorKind::NoBalance, "充值"),
        (error(429, json!({"code": "insufficient_quota"})), ErrorKind::NoBalance, "充值"),
        (error(200, json!({"code": "insufficient_quota"})), ErrorKind::NoBalance, "充值"),
        (error(403, region), ErrorKind::RegionRefused, "DeepSeek"),
        (Answer::error(200, json!({"code": 401, "msg": "no"})), ErrorKind::BadKey, "api_key"),
        (Answer::overflow(), ErrorKind::ContextOverflow, "/reset"),
        (passing(429).header("retry-after", 3600), ErrorKind::RateLimited, "限流"),
        (passing(500).header("x-should-retry", false), ErrorKind::Unavailable, generic),
        (Answer::error(200, "<html>"), ErrorKind::Rejected, refused),
        (Answer::error(200, " ".repeat(11 << 20)), ErrorKind::Unavailable, generic),
    ];
    for api in APIS {
        for (answer, kind, advice) in cases.clone() {
            let server = ModelServer::start(move |_| answer.clone()).await;
            let error = ask(&client(settings(&server, api), None)).await.unwrap_err();
            assert_eq!((error.kind, server.requests().len()), (kind, 1), "{error}");
            assert!(error.user_message().contains(advice), "{error}");
        }
    }
}

#[tokio::test]
async fn no_error_holds_a_secret() {
    for api in APIS {
        let echo =
            format!("denied\n{KEY} {} another-secret {}", "息".repeat(240), "息".repeat(900));
        let server = ModelServer::scripted(vec![Answer::error(400, echo)]).await;
        let wrong = ModelSettings { api_key: Some(Secret::new("sk-x")), ..settings(&server, api) };
        let error = ask(&client(wrong, None)).await.unwrap_err();
        assert_eq!((error.kind, server.refusals().len()), (ErrorKind::BadKey, 1));
        assert!(error.to_string().ends_with("HTTP 401: the key was refused"), "{error}");

        let error = ask(&client(settings(&server, api), None)).await.unwrap_err().to_string();
        assert!(error.contains("HTTP 400: denied [redacted]") && error.ends_with('…'), "{error}");
        assert!(!error.contains("sk-") && !error.contains("another"), "{error}");
    }
}

async fn stalls_twice(api: Api, stall: fn(Answer, Gate) -> Answer) {
    let server = ModelServer::start(move |_| stall(Answer::text("太迟了"), Gate::new())).await;
    let impatient = ModelSettings { timeout: Duration::from_millis(700), ..settings(&server, api) };
    let error = ask(&client(impatient, None)).await.unwrap_err();
    assert_eq!((error.kind, server.requests().len()), (ErrorKind::Timeout, 2));
}

#[tokio::test]
async fn a_stalled_model_is_tried_twice_and_keep_alives_do_not_excuse_it() {
    let mut runs = tokio::task::JoinSet::new();
    for api in APIS {
        for stall in [Answer::held, Answer::held_midway, Answer::queued] {
            runs.spawn(stalls_twice(api, stall));
        }
    }
    assert_eq!(runs.join_all().await.len(), 9);
}

#[tokio::test]
async fn a_broken_stream_is_retried_only_while_nothing_was_shown() {
    for api in APIS {
        let broken = Answer::text("现价一六八零").broken_off();
        let server = ModelServer::scripted(vec![broken.clone(), broken, Answer::text("好")]).await;
        let fallback = ModelServer::scripted(vec![]).await;
        let client = client(settings(&server, api), Some(settings(&fallback, api)));
        let (outcome, shown) = watch(&client).await;
        assert_eq!(
            (outcome.unwrap_err().kind, shown.concat()),
            (ErrorKind::Unavailable, "现价".into())
        );
        assert_eq!(server.requests().len(), 1);
        assert_eq!(ask(&client).await.unwrap().text(), "好");
        assert!(fallback.requests().is_empty());
    }
}

#[tokio::test]
async fn a_stream_that_closes_without_its_last_event_is_no_reply() {
    let half = json!({"choices": [{"delta": {"content": "现价 16"}}]});
    let server = ModelServer::scripted(vec![Answer::error(200, format!("data: {half}\n\n"))]).await;
    let (outcome, _) = watch(&client(settings(&server, Api::Chat), None)).await;
    assert_eq!(outcome.unwrap_err().kind, ErrorKind::Unavailable);
}

#[tokio::test]
async fn the_fallback_answers_unless_the_caller_can_mend_the_request() {
    let stale = Answer::error(400, "bound to a different conversation");
    let cases = [
        (passing(503), 3, Ok("备用")),
        (passing(429).header("retry-after", 61), 1, Ok("备用")),
        (Answer::error(402, ""), 1, Ok("备用")),
        (Answer::overflow(), 1, Err(ErrorKind::ContextOverflow)),
        (stale, 1, Err(ErrorKind::StaleReasoning)),
    ];
    for (api, other) in APIS.into_iter().zip(APIS.into_iter().cycle().skip(1)) {
        for (answer, attempts, expected) in cases.clone() {
            let main = ModelServer::start(move |_| answer.clone()).await;
            let fallback = ModelServer::scripted(vec![Answer::text("备用")]).await;
            let outcome =
                ask(&client(settings(&main, api), Some(settings(&fallback, other)))).await;
            let outcome = outcome.map(|reply| reply.text()).map_err(|error| error.kind);
            assert_eq!((outcome, main.requests().len()), (expected.map(String::from), attempts));
        }
    }
}

#[tokio::test]
async fn when_both_models_fail_the_main_one_is_reported() {
    let main = ModelServer::scripted(vec![Answer::error(402, "")]).await;
    let fallback = ModelServer::scripted(vec![Answer::error(401, "")]).await;
    let client = client(settings(&main, Api::Chat), Some(settings(&fallback, Api::Chat)));
    assert_eq!(ask(&client).await.unwrap_err().kind, ErrorKind::NoBalance);
    assert_eq!(fallback.requests().len(), 1);
}
