//! DynamoDB, SQS and SSM on loopback over TLS, with a record of every call.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::State;
use axum::http::HeaderMap;
use serde_json::{Value, json};
use xclaw_testkit::{Server, aws};

use crate::table::{Charge, Table};
use crate::tls::Tls;

pub(crate) type Variables = BTreeMap<String, String>;

const PARAMETERS_PER_PAGE: usize = 10;

pub(crate) struct Account {
    /// With these a function keeps its data here.
    pub variables: Variables,
    books: Arc<Mutex<Books>>,
    _server: Server,
}

#[derive(Default)]
pub(crate) struct Books {
    pub table: Table,
    pub table_calls: Vec<TableCall>,
    /// How long each call to the table takes.
    pub latency: Duration,
    pub queued: Vec<String>,
    pub queue_calls: usize,
    parameters: Variables,
}

pub(crate) struct TableCall {
    pub charge: Charge,
    pub began: Instant,
    pub ended: Instant,
}

impl Account {
    /// SSM holds `parameters`, in any folder.
    pub(crate) async fn start(tls: &Tls, parameters: Variables) -> Self {
        let books = Arc::new(Mutex::new(Books { parameters, ..Books::default() }));
        let server = Server::start(Router::new().fallback(answer).with_state(books.clone())).await;
        let url = tls.front(server.url()).await;
        let own = [
            ("SSL_CERT_FILE", tls.roots()),
            ("XCLAW_STORE", "dynamodb".into()),
            ("XCLAW_QUEUE_URL", format!("{url}/turns.fifo")),
            ("XCLAW_PUSH_QUEUE_URL", format!("{url}/pushes.fifo")),
            ("XCLAW_DEAD_LETTER_QUEUE_URL", format!("{url}/dead.fifo")),
            ("XCLAW_S3_BUCKET", "xclaw".into()),
        ];
        let own = own.map(|(name, value)| (name.to_owned(), value));
        let variables = aws::variables(&url).into_iter().chain(own).collect();
        Self { variables, books, _server: server }
    }

    pub(crate) fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap()
    }

    /// Takes the one message in the queue, as Lambda hands it to the worker.
    pub(crate) fn delivery(&self) -> Value {
        let queued = std::mem::take(&mut self.books().queued);
        assert_eq!(queued.len(), 1, "{queued:?}");
        json!({ "Records": [{ "messageId": "1", "receiptHandle": "1", "body": queued[0] }] })
    }
}

async fn answer(
    State(books): State<Arc<Mutex<Books>>>,
    headers: HeaderMap,
    body: String,
) -> String {
    let (began, request) = (Instant::now(), serde_json::from_str::<Value>(&body).unwrap());
    let (service, action) = headers["x-amz-target"].to_str().unwrap().split_once('.').unwrap();
    let latency = books.lock().unwrap().latency;
    if service.starts_with("DynamoDB") && !latency.is_zero() {
        tokio::time::sleep(latency).await;
    }
    let mut books = books.lock().unwrap();
    let reply = match service {
        "AmazonSSM" => parameters(&books.parameters, &request),
        "AmazonSQS" => {
            books.queue_calls += 1;
            books.queued.extend(request["MessageBody"].as_str().map(String::from));
            json!({})
        }
        _ => {
            let (reply, charge) = books.table.call(action, &request);
            books.table_calls.push(TableCall { charge, began, ended: Instant::now() });
            reply
        }
    };
    reply.to_string()
}

fn parameters(stored: &Variables, request: &Value) -> Value {
    if let Some(names) = request["Names"].as_array() {
        let found = names.iter().filter_map(|name| {
            let value = stored.get(name.as_str()?.rsplit('/').next()?)?;
            Some(json!({ "Name": name, "Value": value }))
        });
        return json!({ "Parameters": found.collect::<Vec<_>>() });
    }
    let from = request["NextToken"].as_str().map_or(0, |token| token.parse().unwrap());
    let (folder, next) = (request["Path"].as_str().unwrap(), from + PARAMETERS_PER_PAGE);
    let page = stored.iter().take(next).skip(from);
    let page =
        page.map(|(key, value)| json!({ "Name": format!("{folder}/{key}"), "Value": value }));
    let token = (next < stored.len()).then(|| next.to_string());
    json!({ "Parameters": page.collect::<Vec<_>>(), "NextToken": token })
}
