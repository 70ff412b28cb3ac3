//! Settings from SSM, and those that the AWS ports need.

use std::sync::Arc;

use xclaw_aws::Aws;
use xclaw_core::settings::{AwsStorage, Sources};
use xclaw_core::{Settings, SystemClock};
use xclaw_testkit::aws::AwsPeers;

#[tokio::test]
async fn every_page_of_parameters_is_decrypted_and_yields_to_the_environment() {
    let Some(peers) = AwsPeers::from_env() else { return };
    // SSM answers with ten at a time.
    let unknown: Vec<_> = (0..12).map(|n| format!("unknown_{n}")).collect();
    let mut values: Vec<_> = unknown.iter().map(|key| (key.as_str(), "x")).collect();
    values.extend([("web_port", "1111"), ("WEB_AUTH_TOKEN", "from-ssm"), ("dev/web_host", "x")]);
    let path = peers.create_parameters(&values).await;

    let given =
        Sources::default().with_values("test", [("ssm_path", &*path), ("web_port", "2222")]);
    let aws = Aws::emulated(&peers.dynamodb, &peers.moto);
    let settings = Settings::read(&aws.with_parameters(given).await.unwrap()).unwrap();
    assert_eq!(settings.web.auth_token.unwrap().expose(), "from-ssm");
    assert_eq!((settings.web.port, &*settings.web.host), (2222, "127.0.0.1"));
    assert_eq!(settings.warnings.iter().filter(|text| text.contains("unknown_")).count(), 12);
}

#[tokio::test]
async fn mistakes_in_the_settings_are_named_before_any_request() {
    let server = xclaw_testkit::Server::start(axum::Router::new()).await;
    let aws = Aws::emulated(server.url(), server.url());
    assert!(aws.with_parameters(Sources::default()).await.is_ok());

    let relative = Sources::default().with_values("test", [("ssm_path", "xclaw")]);
    let error = aws.with_parameters(relative).await.err().unwrap().to_string();
    assert!(error.contains("`ssm_path` must start with a slash"), "{error}");

    let storage = AwsStorage {
        table: "xclaw".into(),
        dead_letter_queue_url: Some(server.url().into()),
        ..AwsStorage::default()
    };
    let error = aws.ports(&storage, Arc::new(SystemClock)).await.err().unwrap();
    assert_eq!(
        error.to_string(),
        "`store: dynamodb` also needs `queue_url`, `push_queue_url`, `s3_bucket`"
    );

    let storage = AwsStorage { schedule_group: Some("xclaw".into()), ..storage };
    let error = aws.scheduler(&storage).await.unwrap().list("").await.unwrap_err().to_string();
    let named = "needs `scheduler_role_arn`, `function_arn_prefix`, `failed_firings_arn`";
    assert!(error.ends_with(named), "{error}");
}
