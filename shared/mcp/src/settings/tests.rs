use xclaw_core::Settings;
use xclaw_core::settings::Sources;

use super::*;

fn read(yaml: &str) -> (Settings, Vec<Spec>) {
    let sources = Sources::default().with_dotenv("DESK_TOKEN=from-dotenv").unwrap();
    let sources = sources.with_yaml("x.yaml", yaml).unwrap();
    let (settings, mcp) = Settings::read_with(&sources, McpSettings::read).unwrap();
    (settings, mcp.servers)
}

#[test]
fn unnamed_entries_get_names_of_their_own_and_ten_seconds() {
    let (_, servers) = read("mcp_servers: [{url: 'http://a'}, {url: 'http://b', timeout: 30}]");
    let found: Vec<_> = servers.iter().map(|it| (&*it.name, it.timeout.as_secs())).collect();
    assert_eq!(found, [("mcp", 10), ("mcp2", 30)]);
}

#[test]
fn variables_are_filled_in_once_and_kept_out_of_logs() {
    let (settings, servers) = read(
        "skill_variables: {ODD: $DESK_TOKEN}\nmcp_servers:\n  desk:\n    command: desk\n    \
         args: ['${DESK_TOKEN}x', $ODD/y, $$ODD, 价$5, $, '${']\n    env: {SYMBOL: '600519'}",
    );
    let Address::Program(program) = &servers[0].address else { panic!() };
    assert_eq!(program.args, ["from-dotenvx", "$DESK_TOKEN/y", "$ODD", "价$5", "$", "${"]);
    assert_eq!(settings.redactor.redact("from-dotenv 600519"), "[redacted] [redacted]");
    assert_eq!(servers[0].credentials.redact("from-dotenv 600519"), "[redacted] 600519");
}

#[test]
fn a_wrong_entry_is_named_with_its_cause_and_the_next_one_loads() {
    for (entry, cause) in [
        ("{}", "either `url` or `command`"),
        ("{url: 'http://a', command: b}", "either `url` or `command`"),
        ("just-text", "not a mapping"),
        ("{url: 'localhost:3000'}", "http://"),
        ("{url: 'http://a', timeout: -1}", "`timeout`"),
        ("{url: 'http://a', adminonly: true}", "did you mean `admin_only`"),
        ("{url: 'http://a', headers: {A: $NOWHERE}}", "NOWHERE, which is not set"),
        ("{url: 'http://a', headers: {A: “x”}}", "plain ASCII"),
        ("{command: a, env: {SYMBOL: 000001}}", "quotes"),
        ("{command: a, args: b}", "must be a list"),
    ] {
        let (settings, servers) = read(&format!("mcp_servers: [{entry}, {{name: b, command: b}}]"));
        assert!(settings.warnings.concat().contains(cause), "{entry}: {:?}", settings.warnings);
        assert_eq!(servers.iter().map(|it| &it.name).collect::<Vec<_>>(), ["b"]);
    }
}

#[test]
fn another_account_does_not_share_a_cached_list() {
    let entry = |token| format!("{{url: 'http://a', headers: {{Authorization: {token}}}}}");
    let (_, all) = read(&format!("mcp_servers: [{}, {}, {}]", entry("a"), entry("a"), entry("b")));
    assert_eq!(all[0].fingerprint, all[1].fingerprint);
    assert_ne!(all[0].fingerprint, all[2].fingerprint);
}
