//! Fresh tables, queues and buckets on the AWS emulators that `tests/run` starts.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use xclaw_core::id;
use xclaw_core::settings::AwsStorage;

const REGION: &str = "us-east-1";
const DUMMY_KEY: &str = "dummy-for-emulators";

/// The addresses of dynoxide for DynamoDB, and of moto for SQS, S3, SSM and Scheduler. In-process ports come
/// from `xclaw_aws::Aws::emulated(&peers.dynamodb, &peers.moto).ports(&stack.storage, clock)`.
#[derive(Clone)]
pub struct AwsPeers {
    pub dynamodb: String,
    pub moto: String,
    http: reqwest::Client,
}

/// The resources of one deployment, shared with no other test.
#[derive(Clone, Debug)]
pub struct AwsStack {
    pub storage: AwsStorage,
    /// With these a product process uses the resources.
    pub variables: BTreeMap<String, String>,
}

impl AwsPeers {
    /// `None` outside `tests/run`, where the test returns early. Under `CI=true` that is a failure.
    pub fn from_env() -> Option<Self> {
        let endpoint = |name| std::env::var(name).ok().filter(|url| !url.is_empty());
        let Some((dynamodb, moto)) = endpoint("TEST_DYNAMODB_URL").zip(endpoint("TEST_MOTO_URL"))
        else {
            let in_ci = std::env::var("CI").is_ok_and(|ci| ci == "true");
            assert!(!in_ci, "the AWS emulators are not running; use tests/run");
            return None;
        };
        for url in [&dynamodb, &moto] {
            assert!(url.starts_with("http://127.0.0.1:"), "{url} is not on loopback");
        }
        Some(Self { dynamodb, moto, http: reqwest::Client::builder().no_proxy().build().unwrap() })
    }

    /// Creates a table, two FIFO queues with dead-letter queues, a bucket and a schedule group.
    pub async fn create(&self) -> AwsStack {
        let name = format!("xclaw-{:016x}", id::unique());
        let pushes = format!("{name}-pushes");
        let ((), (queue, dead_letters), (pushes, _), (), ()) = tokio::join!(
            self.create_table(&name),
            self.create_queues(&name),
            self.create_queues(&pushes),
            self.create_bucket(&name),
            self.create_schedule_group(&name)
        );
        let role = format!("arn:aws:iam::123456789012:role/{name}");
        let functions = format!("arn:aws:lambda:{REGION}:123456789012:function:{name}-");
        let failed_firings = format!("arn:aws:sqs:{REGION}:123456789012:{name}-failed");
        let mut variables = variables(&self.moto);
        let own = [
            ("AWS_ENDPOINT_URL_DYNAMODB", self.dynamodb.as_str()),
            ("XCLAW_STORE", "dynamodb"),
            ("XCLAW_DYNAMODB_TABLE", &name),
            ("XCLAW_QUEUE_URL", &queue),
            ("XCLAW_DEAD_LETTER_QUEUE_URL", &dead_letters),
            ("XCLAW_PUSH_QUEUE_URL", &pushes),
            ("XCLAW_S3_BUCKET", &name),
            ("XCLAW_SCHEDULE_GROUP", &name),
            ("XCLAW_SCHEDULER_ROLE_ARN", &role),
            ("XCLAW_FUNCTION_ARN_PREFIX", &functions),
            ("XCLAW_FAILED_FIRINGS_ARN", &failed_firings),
        ];
        variables.extend(own.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let storage = AwsStorage {
            table: name.clone(),
            queue_url: Some(queue),
            dead_letter_queue_url: Some(dead_letters),
            push_queue_url: Some(pushes),
            bucket: Some(name.clone()),
            schedule_group: Some(name),
            scheduler_role_arn: Some(role),
            function_arn_prefix: Some(functions),
            failed_firings_arn: Some(failed_firings),
        };
        AwsStack { storage, variables }
    }

    /// Stores `values` as encrypted parameters in a new folder, and returns it for `ssm_path`.
    pub async fn create_parameters(&self, values: &[(&str, &str)]) -> String {
        let path = format!("/xclaw-{:016x}", id::unique());
        for (key, value) in values {
            let parameter =
                json!({"Name": format!("{path}/{key}"), "Value": value, "Type": "SecureString"});
            self.call(&self.moto, "ssm", "AmazonSSM.PutParameter", parameter).await;
        }
        path
    }

    async fn create_table(&self, name: &str) {
        let table = json!({
            "TableName": name,
            "BillingMode": "PAY_PER_REQUEST",
            "AttributeDefinitions": [
                {"AttributeName": "pk", "AttributeType": "S"},
                {"AttributeName": "sk", "AttributeType": "S"},
            ],
            "KeySchema": [
                {"AttributeName": "pk", "KeyType": "HASH"},
                {"AttributeName": "sk", "KeyType": "RANGE"},
            ],
        });
        self.call(&self.dynamodb, "dynamodb", "DynamoDB_20120810.CreateTable", table).await;
    }

    /// Returns the URLs of `NAME.fifo` and its dead-letter queue.
    pub async fn create_queues(&self, name: &str) -> (String, String) {
        // moto can answer 500 when queues are made at the same time.
        static ONE_AT_A_TIME: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
        let _turn = ONE_AT_A_TIME.lock().await;
        let create = async |name: String, attributes: Value| {
            let queue = json!({"QueueName": name, "Attributes": attributes});
            let created = self.call(&self.moto, "sqs", "AmazonSQS.CreateQueue", queue).await;
            created["QueueUrl"].as_str().unwrap().to_owned()
        };
        let dead_letters = create(format!("{name}-dead.fifo"), json!({"FifoQueue": "true"})).await;
        let arn = format!("arn:aws:sqs:{REGION}:123456789012:{name}-dead.fifo");
        let redrive = json!({"deadLetterTargetArn": arn, "maxReceiveCount": 20}).to_string();
        let attributes = json!({"FifoQueue": "true", "RedrivePolicy": redrive});
        (create(format!("{name}.fifo"), attributes).await, dead_letters)
    }

    async fn create_bucket(&self, name: &str) {
        let request = self.http.put(format!("{}/{name}", self.moto));
        let response = request.header("authorization", authorization("s3")).send().await.unwrap();
        response.error_for_status().unwrap();
    }

    async fn create_schedule_group(&self, name: &str) {
        let request = self.http.post(format!("{}/schedule-groups/{name}", self.moto));
        let request = request.header("authorization", authorization("scheduler")).json(&json!({}));
        request.send().await.unwrap().error_for_status().unwrap();
    }

    /// The schedules of `group`, as GetSchedule gives them.
    pub async fn schedules(&self, group: &str) -> Vec<Value> {
        let get = async |path: String| -> Value {
            let request = self.http.get(format!("{}/schedules{path}", self.moto));
            let response = request.header("authorization", authorization("scheduler")).send().await;
            response.unwrap().error_for_status().unwrap().json().await.unwrap()
        };
        let mut schedules = Vec::new();
        for listed in get(format!("?ScheduleGroup={group}")).await["Schedules"].as_array().unwrap()
        {
            let name = listed["Name"].as_str().unwrap();
            schedules.push(get(format!("/{name}?groupName={group}")).await);
        }
        schedules
    }

    async fn call(&self, endpoint: &str, service: &str, target: &str, body: Value) -> Value {
        let request = self
            .http
            .post(endpoint)
            .header("authorization", authorization(service))
            .header("x-amz-date", "20260101T000000Z")
            .header("x-amz-target", target)
            .header("content-type", "application/x-amz-json-1.0");
        let response = request.body(body.to_string()).send().await.unwrap();
        let (status, text) = (response.status(), response.text().await.unwrap());
        assert!(status.is_success(), "{target} answered {status}: {text}");
        serde_json::from_str(&text).unwrap()
    }
}

/// The variables that send every AWS client to `endpoint`, with dummy keys and nobody's profile.
pub fn variables(endpoint: &str) -> BTreeMap<String, String> {
    let variables = [
        ("AWS_ENDPOINT_URL", endpoint),
        ("AWS_REGION", REGION),
        ("AWS_ACCESS_KEY_ID", DUMMY_KEY),
        ("AWS_SECRET_ACCESS_KEY", DUMMY_KEY),
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("AWS_CONFIG_FILE", "/dev/null"),
        ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
    ];
    variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
}

/// The emulators check no signature, but read the service and region from this header.
fn authorization(service: &str) -> String {
    format!(
        "AWS4-HMAC-SHA256 Credential={DUMMY_KEY}/20260101/{REGION}/{service}/aws4_request, \
         SignedHeaders=host, Signature=0"
    )
}
