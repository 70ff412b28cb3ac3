//! A model's reply, in each of the three formats.

use std::convert::Infallible;
use std::sync::Mutex;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Map, json};
use xclaw_core::http::Http;
use xclaw_core::settings::{Api, ModelSettings, Provider};
use xclaw_core::{Redactor, Secret};
use xclaw_llm::{Client, Delta, Message, Model, Part, Reply, Request};
use xclaw_testkit::model::{Answer, KEY, ModelServer};

use crate::{Target, tagged};

const FORMATS: [(Api, Provider); 3] = [
    (Api::Chat, Provider::DeepSeek),
    (Api::Messages, Provider::Anthropic),
    (Api::Responses, Provider::OpenAi),
];

/// What gateways and Ollama send, and the stand-in does not. Each is under its format's place.
const UNSTREAMED: [(usize, &str); 3] = [
    (
        0,
        r#"{"message":{"content":"<think>想</think>好","tool_calls":[{"function":{"name":"a","arguments":{"b":[1]}}}]},"done":true,"eval_count":1}"#,
    ),
    (
        1,
        "{\"type\":\"message\",\r\n\"content\":[{\"type\":\"tool_use\",\"id\":\"1\",\"name\":\"a\",\"input\":{}}],\"stop_reason\":\"tool_use\"}",
    ),
    (0, ": wait\r\rdata: {\"choices\":[{\"message\":{\"refusal\":\"不\"}}]}\r\rdata: [DONE]"),
];

pub(crate) struct Streams {
    clients: Vec<Client>,
    seeds: Vec<Vec<u8>>,
}

impl Streams {
    pub(crate) async fn start() -> Self {
        let model = ModelServer::start(|_| {
            let answer = Answer::text("<think>想</think>收于 1234.56").with_reasoning("先查");
            answer.and_call("quote", json!({ "symbol": "茅台" })).and_call("time", json!({}))
        });
        let model = model.await;
        let clients = Vec::from(FORMATS.map(|format| client(&model, format)));
        let mut seeds = Vec::from(UNSTREAMED.map(|(format, reply)| tagged(format, reply)));
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        for (format, client) in clients.iter().enumerate() {
            let messages = &[Message::User { text: "你好".into() }];
            let request = Request { system: "助手", tools: &[], messages, cache_key: None };
            client.complete(request, None).await.unwrap();
            let seen = model.requests().pop().unwrap();
            let again = http.post(format!("{}{}", model.url(), seen.path)).json(&seen.body);
            let reply = again.bearer_auth(KEY).header("anthropic-version", "2023-06-01").send();
            seeds.push(tagged(format, reply.await.unwrap().bytes().await.unwrap()));
        }
        Self { clients, seeds }
    }
}

fn client(model: &ModelServer, (api, provider): (Api, Provider)) -> Client {
    let settings = ModelSettings {
        provider,
        api,
        base_url: model.url().parse().unwrap(),
        api_key: Some(Secret::new(KEY)),
        model: provider.default_model().into(),
        max_tokens: 4096,
        temperature: None,
        timeout: Duration::from_secs(60),
        thinking: None,
        extra_body: Map::new(),
        anthropic_version: "2023-06-01".into(),
    };
    Client::new(Http::default(), settings, None, Redactor::new([]))
}

#[async_trait(?Send)]
impl Target for Streams {
    fn seeds(&self) -> Vec<Vec<u8>> {
        self.seeds.clone()
    }

    /// Where the network cuts a reply changes neither what is shown nor what is kept.
    async fn check(&self, input: &[u8]) -> bool {
        let [format, body @ ..] = input else { return false };
        let client = &self.clients[usize::from(*format) % FORMATS.len()];
        let mut random = fastrand::Rng::with_seed(body.iter().copied().map(u64::from).sum());
        let whole = read(client, vec![body]).await;
        let cut = read(client, body.chunk_by(|_, _| random.u8(..16) > 0).collect()).await;
        assert_eq!(whole, cut);
        whole.is_some()
    }
}

/// The reply, without its calls' ids, which may be invented, and the text that was shown.
async fn read(client: &Client, chunks: Vec<&[u8]>) -> Option<(Reply, String)> {
    let chunks: Vec<_> = chunks.into_iter().map(|it| Ok::<_, Infallible>(it.to_vec())).collect();
    let body = reqwest::Body::wrap_stream(futures::stream::iter(chunks));
    let shown = Mutex::new(String::new());
    let show = |delta: Delta<'_>| {
        if let Delta::Text(text) = delta {
            shown.lock().unwrap().push_str(text);
        }
    };
    let mut reply = client.read(axum::http::Response::new(body).into(), &show).await.ok()?;
    // A journal holds it some levels down, and must be able to read it again.
    let stored = json!([[[[&reply]]]]).to_string();
    serde_json::from_str::<[[[[Reply; 1]; 1]; 1]; 1]>(&stored).unwrap();
    let mut ids = Vec::new();
    for part in &mut reply.parts {
        if let Part::Call(call) = part {
            assert!(!call.name.is_empty() && !call.id.is_empty() && !ids.contains(&call.id));
            ids.push(std::mem::take(&mut call.id));
        }
    }
    Some((reply, shown.into_inner().unwrap()))
}
