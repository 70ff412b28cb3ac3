//! Stands between the functions and the AWS emulators, which enforce no policy, and records the calls.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use xclaw_testkit::Server;

use super::calls::Caller;
use super::{Call, FULL};

const ENDPOINT: &str = "AWS_ENDPOINT_URL";

/// When it is dropped, it fails the test for each call that the caller's role does not allow.
pub(crate) struct Warden {
    server: Server,
    book: Arc<Mutex<Book>>,
}

#[derive(Default)]
struct Book {
    /// By access key.
    callers: BTreeMap<String, Caller>,
    calls: BTreeSet<(String, Call)>,
}

impl Warden {
    pub(crate) async fn start() -> Self {
        let book = Arc::new(Mutex::new(Book::default()));
        let http = reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0).build().unwrap();
        let router = Router::new().fallback(relay).with_state((book.clone(), http));
        Self { server: Server::start(router).await, book }
    }

    pub(crate) fn url(&self) -> &str {
        self.server.url()
    }

    /// Takes calls that are signed with `key` for `function`'s, and passes them on to the emulators in
    /// `variables`. Returns the variables that make a process call so.
    pub(crate) fn watch(
        &self,
        key: &str,
        function: &str,
        variables: &BTreeMap<String, String>,
    ) -> Vec<(String, String)> {
        let caller = Caller { function: function.into(), variables: variables.clone() };
        self.book.lock().unwrap().callers.insert(key.into(), caller);
        let endpoints = variables.keys().filter(|name| name.starts_with(ENDPOINT));
        let endpoints = endpoints.map(|name| (name.clone(), self.url().to_owned()));
        endpoints.chain([("AWS_ACCESS_KEY_ID".to_owned(), key.to_owned())]).collect()
    }

    pub(crate) fn calls_of(&self, function: &str) -> Vec<Call> {
        let book = self.book.lock().unwrap();
        book.calls.iter().filter(|it| it.0 == function).map(|it| it.1.clone()).collect()
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let mut refused = self.book.lock().unwrap().calls.clone();
            refused.retain(|(function, call)| !FULL.role_of(function).allows(call));
            assert!(refused.is_empty(), "infra/stacks/roles.yaml does not allow {refused:#?}");
        }
    }
}

async fn relay(
    State((book, http)): State<(Arc<Mutex<Book>>, reqwest::Client)>,
    request: Request,
) -> Response {
    let (mut request, body) = request.into_parts();
    let Ok(body) = to_bytes(body, usize::MAX).await else { return hang_up() };
    // Credential=KEY/DATE/REGION/SERVICE/aws4_request
    let authorization = request.headers[header::AUTHORIZATION].to_str().unwrap().to_owned();
    let scope: Vec<_> = authorization.split_once("Credential=").unwrap().1.split('/').collect();
    let (key, service) = (scope[0], scope[3]);

    let caller = book.lock().unwrap().callers[key].clone();
    let calls = caller.calls(service, &request, &body);
    book.lock().unwrap().calls.extend(calls.into_iter().map(|it| (caller.function.clone(), it)));

    let own = caller.variables.get(&format!("{ENDPOINT}_{}", service.to_uppercase()));
    let url = format!("{}{}", own.unwrap_or(&caller.variables[ENDPOINT]), request.uri);
    request.headers.remove(header::HOST);
    match http.request(request.method, url).headers(request.headers).body(body).send().await {
        Ok(reply) => {
            (reply.status(), reply.headers().clone(), Body::from_stream(reply.bytes_stream()))
                .into_response()
        }
        Err(_) => hang_up(),
    }
}

/// A broken connection stays one, so that the function cannot take it for an answer.
fn hang_up() -> Response {
    let broken = Err::<Vec<u8>, _>(std::io::Error::other("the connection broke"));
    Body::from_stream(futures::stream::iter([broken])).into_response()
}
