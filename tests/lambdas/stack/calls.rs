//! What IAM would be asked about a request to an emulator, had it gone to the deployed stack.

use std::collections::BTreeMap;

use axum::http::request::Parts;
use serde_json::Value;

use super::{ACCOUNT, Call, FULL, REGION, each, text};

const QUEUES: [&str; 3] = ["QUEUE_URL", "PUSH_QUEUE_URL", "DEAD_LETTER_QUEUE_URL"];

/// A function, with the environment that the test gave it.
#[derive(Clone)]
pub(super) struct Caller {
    pub function: String,
    pub variables: BTreeMap<String, String>,
}

impl Caller {
    pub(super) fn calls(&self, service: &str, request: &Parts, body: &[u8]) -> Vec<Call> {
        let body: Value = serde_json::from_slice(body).unwrap_or_default();
        let target = request.headers.get("x-amz-target").map_or("", |it| it.to_str().unwrap());
        let operation = target.rsplit('.').next().unwrap_or_default();
        let action = format!("{service}:{operation}");
        match service {
            "dynamodb" => self.on_table(operation, &body),
            "sqs" => {
                let url = self.deployed(&QUEUES, &body["QueueUrl"]);
                vec![Call::new(action, arn("sqs", url.rsplit('/').next().unwrap()))]
            }
            "ssm" => {
                let names = each(&body["Names"]).iter().chain(each(&body["Path"]));
                names.map(|name| Call::new(&action, self.parameter(text(name)))).collect()
            }
            "s3" => vec![self.on_bucket(request)],
            "scheduler" => self.on_schedules(request, &body),
            _ => vec![Call::new(action, "*")],
        }
    }

    /// The template's value for whichever of `settings` the test set to `own`. A name that comes
    /// from no setting stays as it is, and so is granted to nobody.
    fn deployed(&self, settings: &[&str], own: &Value) -> String {
        let mut names = settings.iter().map(|setting| format!("XCLAW_{setting}"));
        match names.find(|name| self.variables.get(name).is_some_and(|value| own == value.as_str()))
        {
            Some(name) => text(&FULL.variables(&self.function)[&name]).to_owned(),
            None => own.to_string(),
        }
    }

    fn parameter(&self, name: &str) -> String {
        let folder = self.variables.get("XCLAW_SSM_PATH").map_or("", String::as_str);
        let deployed = self.deployed(&["SSM_PATH"], &folder.into());
        arn("ssm", &format!("parameter{}", name.replacen(folder, &deployed, 1)))
    }

    /// A transaction has no action of its own. Each part must be allowed, and to be safe it is held
    /// to the partitions of all.
    fn on_table(&self, operation: &str, body: &Value) -> Vec<Call> {
        let parts: Vec<_> = match body["TransactItems"].as_array() {
            Some(items) => {
                let parts = items.iter().flat_map(|item| item.as_object().unwrap());
                parts.map(|(kind, part)| (format!("{kind}Item"), part)).collect()
            }
            None => vec![(operation.to_owned(), body)],
        };
        let keys: Vec<_> = parts.iter().map(|(_, part)| partition(part)).collect();
        let call = |(operation, part): (String, &Value)| {
            let table = self.deployed(&["DYNAMODB_TABLE"], &part["TableName"]);
            let resource = arn("dynamodb", &format!("table/{table}"));
            Call { action: format!("dynamodb:{operation}"), resource, keys: keys.clone() }
        };
        parts.into_iter().map(call).collect()
    }

    fn on_bucket(&self, request: &Parts) -> Call {
        let path = request.uri.path().trim_start_matches('/');
        let (bucket, key) = path.split_once('/').unwrap_or((path, ""));
        let bucket = format!("arn:aws:s3:::{}", self.deployed(&["S3_BUCKET"], &bucket.into()));
        let action = match (request.method.as_str(), key) {
            ("GET", "") => return Call::new("s3:ListBucket", bucket),
            ("GET" | "HEAD", _) => "GetObject",
            ("PUT", _) => "PutObject",
            ("DELETE", _) => "DeleteObject",
            (other, _) => other,
        };
        Call::new(format!("s3:{action}"), format!("{bucket}/{key}"))
    }

    fn on_schedules(&self, request: &Parts, body: &Value) -> Vec<Call> {
        let action = match (request.method.as_str(), request.uri.path()) {
            ("GET", "/schedules") => return vec![Call::new("scheduler:ListSchedules", "*")],
            ("GET", _) => "GetSchedule",
            ("POST", _) => "CreateSchedule",
            ("PUT", _) => "UpdateSchedule",
            ("DELETE", _) => "DeleteSchedule",
            (other, _) => other,
        };
        let mut query = request.uri.query().unwrap_or_default().split('&');
        let group = query.find_map(|pair| pair.strip_prefix("groupName="));
        let group = group.map_or_else(|| body["GroupName"].clone(), Value::from);
        let group = self.deployed(&["SCHEDULE_GROUP"], &group);
        let schedule = request.uri.path().replacen("/schedules", &format!("schedule/{group}"), 1);
        let mut calls = vec![Call::new(format!("scheduler:{action}"), arn("scheduler", &schedule))];
        if let Some(role) = body["Target"].get("RoleArn") {
            calls.push(Call::new("iam:PassRole", self.deployed(&["SCHEDULER_ROLE_ARN"], role)));
        }
        calls
    }
}

fn arn(service: &str, resource: &str) -> String {
    format!("arn:aws:{service}:{REGION}:{ACCOUNT}:{resource}")
}

fn partition(request: &Value) -> String {
    let queried = request["KeyConditionExpression"].as_str().and_then(|condition| {
        let placeholder = condition.strip_prefix("pk = ")?.split(' ').next()?;
        request["ExpressionAttributeValues"].get(placeholder)
    });
    let key = queried.or(request["Key"].get("pk")).or(request["Item"].get("pk"));
    key.and_then(|key| key["S"].as_str()).unwrap_or("(any)").to_owned()
}
