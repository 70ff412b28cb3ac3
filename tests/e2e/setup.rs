//! `xclaw setup`.

use xclaw_testkit::model::KEY;
use xclaw_testkit::product::Product;

use crate::{assert_has, product};

async fn unconfigured() -> Product {
    product().await.set("llm_provider", "").set("api_key", "")
}

fn config(product: &Product) -> std::io::Result<String> {
    std::fs::read_to_string(product.home().join("xclaw.config.yaml"))
}

#[tokio::test]
async fn setup_offers_deepseek_first_tests_the_key_and_writes_a_working_file() {
    let product = unconfigured().await;

    let setup = product.run_with_input(&["setup"], &format!("\n{KEY}\n\n\n")).await;

    assert!(setup.ok, "{}", setup.stderr);
    for part in
        ["1. deepseek", "2. qwen", "mainland China", "platform.deepseek.com", "The model answered"]
    {
        assert_has(&setup.stderr, part);
    }
    assert!(!(setup.stdout + &setup.stderr).contains(KEY));
    assert_eq!(product.run(&["chat", "-m", "你好"]).await.stdout, "答：你好\n");
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = std::fs::metadata(product.home().join("xclaw.config.yaml"))
            .unwrap()
            .permissions()
            .mode();
        assert_eq!(mode & 0o777, 0o600);
    }
}

#[tokio::test]
async fn a_key_that_fails_is_saved_only_on_request() {
    let product = unconfigured().await;

    assert!(!product.run_with_input(&["setup"], "qwen\nsk-wrong\n\n\n").await.ok);
    assert!(config(&product).is_err());

    assert!(product.run_with_input(&["onboard"], "2\nsk-wrong\n\n\ny\n").await.ok);
    assert_has(config(&product).unwrap(), r#"llm_provider: "qwen""#);
}

#[tokio::test]
async fn an_existing_file_keeps_its_other_settings_but_not_the_old_endpoint() {
    let product = unconfigured().await;
    let old = "# 我的配置\nllm_provider: openai\nbase_url: http://127.0.0.1:9/v1\nweb_auth_token: keep-me\n";
    std::fs::write(product.home().join("xclaw.config.yaml"), old).unwrap();

    assert!(!product.run_with_input(&["setup"], "\n").await.ok);
    assert_eq!(config(&product).unwrap(), old);

    assert!(product.run_with_input(&["setup"], &format!("y\ndeepseek\n{KEY}\nm\n9090\n")).await.ok);
    let new = format!(
        "# 我的配置\nllm_provider: \"deepseek\"\nweb_auth_token: keep-me\napi_key: \"{KEY}\"\nmodel: \"m\"\nweb_port: 9090\n"
    );
    assert_eq!(config(&product).unwrap(), new);
}
