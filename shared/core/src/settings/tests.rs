use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn yaml(text: &str) -> Result<Settings, SettingsError> {
    Settings::read(&Sources::default().with_yaml("x.yaml", text)?)
}

fn dotenv(text: &str) -> Result<Settings, SettingsError> {
    Settings::read(&Sources::default().with_dotenv(text)?)
}

fn key(settings: &Settings) -> &str {
    settings.model.api_key.as_ref().map_or("", Secret::expose)
}

#[test]
fn an_empty_or_commented_out_file_means_the_defaults() {
    for text in ["", "# nothing\n", "---\n", "api_key:\nmodel: ''\nweb_port: null\n"] {
        let settings = yaml(text).unwrap();
        assert_eq!(
            (settings.web.port, settings.model.is_configured(), settings.warnings),
            (8080, false, vec![])
        );
    }
}

#[test]
fn a_key_is_read_as_it_was_typed() {
    for typed in
        ["0123456", "1e5", "0x1F", "no", "12345678901234567890123", "1.50", "12e999", "a$b#c", "+1"]
    {
        assert_eq!(key(&yaml(&format!("api_key: {typed}  # mine\r\n")).unwrap()), typed);
        assert_eq!(
            key(&dotenv(&format!("export XCLAW_API_KEY = {typed}  # mine\r\n")).unwrap()),
            typed
        );
    }
}

#[test]
fn dotenv_takes_quotes_lists_and_other_programs_lines() {
    let text = "what is this\nBASE=sk-1\nXCLAW_API_KEY=\"${BASE} #\\\"${NO_SUCH_VARIABLE:-x}\"\nxclaw_enabled_skills=[\"a\", \"b\"]\n";
    let settings = dotenv(text).unwrap();
    assert_eq!(
        (key(&settings), &settings.enabled_skills[..]),
        ("sk-1 #\"x", &["a".to_owned(), "b".to_owned()][..])
    );
    assert_eq!(
        dotenv("\nXCLAW_API_KEY='open").unwrap_err().to_string(),
        "cannot read .env: line 2: a quote is not closed"
    );
}

#[test]
fn a_blank_variable_does_not_hide_the_files_token() {
    let sources = Sources::default()
        .with_variables("the environment", [("XCLAW_WEB_AUTH_TOKEN".into(), String::new())]);
    let settings =
        Settings::read(&sources.with_yaml("x.yaml", "web_auth_token: t").unwrap()).unwrap();
    assert!(settings.web.auth_token.unwrap().matches("t"));
}

#[test]
fn a_bad_value_names_its_key() {
    for (key, value) in [
        ("web_port", "70000"),
        ("temperature", "nan"),
        ("timeout", "0"),
        ("llm_provider", "openai-codex"),
        ("base_url", "localhost:11434"),
        ("timezone", "Beijing"),
        ("web_enabled", "maybe"),
        ("trusted_proxies", "[nginx]"),
        ("compact_keep_recent", "40"),
        ("model", "[a, b]"),
        ("api_key", "“sk-abc”"),
        ("wechat_enabled", "2"),
    ] {
        let error = yaml(&format!("{key}: {value}")).unwrap_err().to_string();
        assert!(error.starts_with(&format!("bad value for `{key}` in x.yaml: ")), "{error}");
    }
}

#[test]
fn no_message_about_a_broken_file_quotes_a_secret() {
    let secret = "sk-0123456789abcdefghij";
    for text in [
        "api_key: SECRET\nmodel: [open\n",
        "api_key: \"SECRET\nmodel: m\n",
        "api_key：SECRET\n",
        "model: m\napi_key:SECRET\nweb_port: 1\n",
        "api_key: SECRET\napi_key: SECRET\n",
        "llm_provider: SECRET\n",
        "api_key=SECRET: x\n",
        "api_key: !!int SECRET\n",
    ] {
        let message = yaml(&text.replace("SECRET", secret))
            .map_or_else(|error| error.to_string(), |s| s.warnings.concat());
        assert!(!message.is_empty() && !message.contains(secret), "{text}: {message}");
    }
    assert!(
        yaml("model: m\napi_key：k\nweb_port: 1\n")
            .unwrap_err()
            .to_string()
            .ends_with("(line 2 has a full-width colon)")
    );
}

#[test]
fn a_python_users_file_loads_and_says_what_has_no_effect() {
    let text = "stock_data_source: akshare\nwechat_max_reply_chars: 1500\nwechat_enabled: true\nbash_enabled: false\ntimeout: 120.0\n";
    assert_eq!(
        yaml(text).unwrap().warnings,
        ["`wechat_enabled` has no effect: this version does not have that feature"]
    );
}

#[test]
fn openai_speaks_responses_until_it_is_given_another_endpoint() {
    let api = |more: &str| yaml(&format!("llm_provider: openai\n{more}")).unwrap().model.api;
    let gateway = "base_url: http://127.0.0.1:9/v1\n";
    assert_eq!(
        [api(""), api(gateway), api(&format!("{gateway}llm_api: responses"))],
        [Api::Responses, Api::Chat, Api::Responses]
    );
}

#[test]
fn the_main_key_goes_to_no_other_endpoint() {
    let fallback = |more: &str| {
        yaml(&format!("api_key: main\n{more}")).map(|s| s.fallback_model.unwrap().api_key.is_some())
    };
    assert_eq!(fallback("fallback_model: m"), Ok(true));
    assert_eq!(fallback("fallback_model: m\nfallback_base_url: http://127.0.0.1:9"), Ok(false));
    assert!(
        fallback("fallback_provider: qwen").unwrap_err().to_string().contains("fallback_api_key")
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

    #[test]
    fn any_quoted_value_comes_back_from_either_file(value in "[!-#%-~]([ -#%-~]{0,20}[!-#%-~])?") {
        let quoted = serde_json::to_string(&value).unwrap();
        let files = [yaml(&format!("api_key: {quoted}")), dotenv(&format!("XCLAW_API_KEY={quoted}"))];
        for settings in files {
            prop_assert_eq!(key(&settings.unwrap()).to_owned(), value.clone());
        }
    }

    #[test]
    fn a_damaged_file_is_read_or_refused_with_its_name(text in "(XCLAW_|model|web_port|[:=：'\"$\\[{}#息 \r\n-]){0,24}") {
        prop_assert!(yaml(&text).err().is_none_or(|error| error.to_string().contains("x.yaml")));
        prop_assert!(dotenv(&text).err().is_none_or(|error| error.to_string().contains(".env")));
    }
}
