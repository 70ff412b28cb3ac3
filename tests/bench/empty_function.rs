//! The least that a webhook Lambda could be: it makes one call to `AWS_ENDPOINT_URL` and answers.

use lambda_http::{Error, Request, service_fn};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let (http, url) = (reqwest::Client::new(), std::env::var("AWS_ENDPOINT_URL")?);
    lambda_http::run(service_fn(async |_: Request| {
        let call = http.post(&url).header("x-amz-target", "AmazonSQS.SendMessage");
        Ok::<_, Error>(call.body("{}").send().await?.error_for_status()?.text().await?)
    }))
    .await
}
