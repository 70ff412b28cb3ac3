# XClaw settings. Copy this to xclaw.config.yaml, or let `xclaw setup` write a short one.
# Any key can also be given as XCLAW_<KEY> in the environment or in ./.env, and those win.
# A commented-out key shows its default, or an example where it says so.

# --- Model ---

# deepseek, qwen, ollama, anthropic or openai. The last two refuse mainland China and Hong Kong.
llm_provider: deepseek
api_key: ""
# Each provider has a default model and endpoint. Examples:
#model: deepseek-flash
#base_url: https://api.deepseek.com/v1
# The wire format, when it is not the provider's usual one: messages, chat or responses.
#llm_api: chat
#max_tokens: 4096
# Seconds to wait for the next piece of a reply.
#timeout: 120
# Not sent unless set, because some models refuse them. Examples:
#temperature: 0.3
#thinking: false
# Merged into every request. Example:
#llm_extra_body: {top_p: 0.9}
#anthropic_version: "2023-06-01"
# The assistant's voice: the text itself, or else a file that holds it. Example:
#persona: 你叫小爪，说话像一位沉稳的老交易员。
#persona_file: ""

# A second model, asked when the first fails. Example:
#fallback_provider: qwen
#fallback_model: qwen3.8-flash
#fallback_api_key: sk-...
#fallback_base_url: https://dashscope.aliyuncs.com/compatible-mode/v1
#fallback_llm_api: chat

# A model that describes images, for a main model that cannot see. Example:
#vision_provider: qwen
#vision_model: qwen3-vl-plus
#vision_api_key: sk-...
#vision_base_url: https://dashscope.aliyuncs.com/compatible-mode/v1
#vision_llm_api: chat

# --- Bounds ---

# Of one turn: model steps that may call tools, seconds, and tokens in and out.
#max_tool_iterations: 50
#turn_timeout: 600
#turn_token_budget: 500000
# Tokens a day, for each owner and for everyone together. 0 means no cap.
#daily_token_budget: 5000000
#total_daily_token_budget: 0
# At this many messages or tokens, all but the recent messages become a summary.
#max_session_messages: 40
#max_context_tokens: 60000
#compact_keep_recent: 20
# The most notes and memories that one message carries to the model. 0 sends none.
#memory_token_budget: 1500

# --- HTTP ---

#web_enabled: true
#web_host: 127.0.0.1
#web_port: 8080
# Without a token, only this machine is served; on any other address one is generated.
web_auth_token: ""
# Serves anyone with no token. Everyone then sees every chat.
#allow_unauthenticated: false
# Makes each token a person of its own: those from `xclaw user add`, and those listed here.
#multi_user_mode: false
#user_tokens: []
# Turn starts, tool runs and failed logins for each client address. 0 turns it off.
#rate_limit_per_minute: 20
# Proxies whose X-Forwarded-For or X-Real-IP is believed. Example:
#trusted_proxies: [127.0.0.1, 10.0.0.0/8]
# How many messages /api/sessions/{id}/messages returns when no limit is given.
#max_history_messages: 50

# --- Markets and tools ---

# Where to look for a name that could be in several markets: CN, HK or US.
#stock_market_default: CN
# The source that is asked first: tencent or sina.
#stock_data_source: tencent
# Fetches https://HOST/PATH as <relay>/HOST/PATH, for networks that the sources block. Example:
#market_relay_url: https://relay.example.com
# Your own daily bars, one file per symbol (600519.csv), used before the network. Example:
#market_data_dir: ./bars
# Days off to add to the trading calendar. Example:
#market_closures: ["CN:2028-01-03"]
# Briefs for the administrator's default chat: MARKET, then perhaps :open or :close, then perhaps @ and a push target. Example:
#market_push: ["CN", "US:close@phone"]
# Your broker's commission, for backtests: a fraction of the amount (0.00025 is 万 2.5), and the least for one order.
#commission_rate_cn: 0.00025
#commission_min_cn: 5
#commission_rate_hk: 0.0003
#commission_min_hk: 3
#commission_rate_us: 0.0001
#commission_min_us: 1
#enabled_skills: [all]
#skills_dir: ./xclaw.data/skills
# Skills' code can read everyone's data. Unless this is set, it is off on Lambda and in multi_user_mode.
#skill_code_enabled: true
# Seconds for one call of a Python skill.
#python_skill_timeout: 30
# For installing skills where GitHub is blocked. Example:
#github_relay_url: https://relay.example.com

# --- Web ---

# A key, or a SearXNG of your own, turns a search provider on. With none, DuckDuckGo is asked. Examples:
#bocha_api_key: sk-...
#tavily_api_key: tvly-...
#serper_api_key: "..."
#searxng_base_url: http://localhost:8888
# The providers to ask, in order, when not all that are on. Example:
#search_providers: [bocha, duckduckgo]
# Private addresses that web_fetch may reach, and the only domains that it may. Examples:
#web_fetch_allowed_networks: [10.1.0.0/16]
#web_fetch_allowed_domains: [cninfo.com.cn, sse.com.cn]
# web_fetch ignores HTTPS_PROXY, and uses this. Example:
#web_fetch_proxy: http://127.0.0.1:7890
#bocha_base_url: https://api.bochaai.com
#tavily_base_url: https://api.tavily.com
#serper_base_url: https://google.serper.dev
#duckduckgo_base_url: https://html.duckduckgo.com
#geocoding_base_url: https://geocoding-api.open-meteo.com
#weather_base_url: https://api.open-meteo.com
# --- MCP: docs/mcp.md ---

# Other programs' tools. An entry has a url with headers, or a command with args and env.
#mcp_servers: [{name: desk, url: "http://localhost:3000", timeout: 10}]
# Offers the tools at /mcp, under the API's token.
#mcp_server_enabled: false
# Values for $NAME in skills and in mcp_servers, where the environment and .env have none.
#skill_variables: {DESK_TOKEN: your-token}

# --- Storage and logs ---

#data_dir: ./xclaw.data
# For the time that the model is told, and the day that budgets count in.
#timezone: Asia/Shanghai
# error, warn, info or debug.
#log_level: info
# sqlite or dynamodb. template.yaml sets this and the rest for the Lambdas. Examples:
#store: sqlite
#dynamodb_table: xclaw
#queue_url: https://sqs.ap-east-1.amazonaws.com/123456789012/xclaw-turns.fifo
#dead_letter_queue_url: https://sqs.ap-east-1.amazonaws.com/123456789012/xclaw-dead.fifo
#push_queue_url: https://sqs.ap-east-1.amazonaws.com/123456789012/xclaw-pushes.fifo
#s3_bucket: my-xclaw-bucket
#schedule_group: xclaw
#scheduler_role_arn: arn:aws:iam::123456789012:role/xclaw-scheduler
#function_arn_prefix: arn:aws:lambda:ap-east-1:123456789012:function:xclaw-
#failed_firings_arn: arn:aws:sqs:ap-east-1:123456789012:xclaw-failed-firings
# A folder in SSM Parameter Store whose parameters are further settings, such as api_key.
#ssm_path: /xclaw/prod

# --- Shell commands: docs/permissions.md ---

# Offer `bash` in chat to administrators, who confirm each command.
#bash_enabled: false
# Run only the listed programs, one at a time and without a shell. It is off by default.
#shell_strict: true
#shell_programs: [ls, cat, git]

# --- Chat platforms: docs/channels/README.md has the steps for each ---

# The administrators, as /whoami shows them.
#control_chat_ids: [feishu:ou_0123]
# For platforms that want calls to come from a fixed address.
#outbound_proxy: http://proxy.example.com:3128

# Feishu and Lark: docs/channels/feishu.md
#feishu_enabled: false
#feishu_app_id: cli_0123456789abcdef
#feishu_app_secret: ""
#feishu_mode: webhook
#feishu_verification_token: ""
#feishu_encrypt_key: ""
#feishu_allowed_users: []
#feishu_allowed_groups: []
#feishu_base_url: https://open.feishu.cn

# DingTalk: docs/channels/dingtalk.md
#dingtalk_enabled: false
#dingtalk_app_key: ding0123456789abcdef
#dingtalk_app_secret: ""
#dingtalk_robot_code: ding0123456789abcdef
#dingtalk_mode: webhook
#dingtalk_allowed_users: []
#dingtalk_allowed_groups: []
#dingtalk_base_url: https://api.dingtalk.com

# QQ: docs/channels/qq.md
#qq_enabled: false
#qq_app_id: "102000001"
#qq_app_secret: ""
#qq_mode: webhook
#qq_markdown: true
#qq_allowed_users: []
#qq_allowed_groups: []
#qq_base_url: https://api.bot.qq.com

# WeCom: docs/channels/wecom.md
#wecom_enabled: false
#wecom_corp_id: ww0123456789abcdef
#wecom_agent_id: 1000002
#wecom_secret: ""
#wecom_token: ""
#wecom_encoding_aes_key: ""
#wecom_markdown: true
#wecom_allowed_users: []
#wecom_allowed_groups: []
#wecom_base_url: https://qyapi.weixin.qq.com/cgi-bin

# WeChat Official Account: docs/channels/wechat_mp.md
#wechat_mp_enabled: false
#wechat_mp_app_id: wx0123456789abcdef
#wechat_mp_app_secret: ""
#wechat_mp_token: ""
#wechat_mp_encoding_aes_key: ""
#wechat_mp_passive: false
#wechat_mp_passive_wait_ms: 3500
#wechat_mp_allowed_users: []
#wechat_mp_allowed_groups: []
#wechat_mp_base_url: https://api.weixin.qq.com

# Where notifications can be pushed: docs/channels/push-targets.md.
#push_targets: {phone: "https://api.day.app/your-device-key"}
# Posts to https://HOST/PATH as <relay>/HOST/PATH. The relay sees the keys.
#push_relay_url: https://relay.example.com

# A WeChat mini-program's login: docs/channels/mini-program.md.
#wxmp_app_id: wx0123456789abcdef
#wxmp_app_secret: your-app-secret

# --- The analysts: docs/analysis.md and docs/strategies.md ---

# A team (multi), or one analyst with all the tools (single).
#agent_arch: multi
# quick, standard, full or strategy.
#agent_orchestrator_mode: full
#agent_max_steps: 10
#agent_risk_override: true
# Another model of the same provider's, for the analysts alone.
#agent_model: deepseek-reasoner
# For one stock.
#agent_orchestrator_timeout_s: 600
#agent_token_budget: 150000
#agent_tools_workers: 5
# auto chooses by the market's regime; manual uses all of agent_skills.
#agent_strategy_routing: auto
#agent_skills: [trend_following, breakout]
#agent_strategy_dir: ./strategies
#agent_strategy_autoweight: true
#strategy_bias_threshold: 5
#strategy_report_max_symbols: 10
