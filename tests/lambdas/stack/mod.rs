//! `template.yaml` and its nested stacks, as they would be deployed.

mod calls;
mod iam;
mod resolve;
mod warden;
mod yaml;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::{Map, Value, json};

pub(crate) use self::iam::{Call, Role};
use self::resolve::Scope;
pub(crate) use self::warden::Warden;

pub(crate) const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
pub(crate) const NAME: &str = "xclaw";
const ACCOUNT: &str = "123456789012";
const REGION: &str = "ap-southeast-1";

/// With every option on.
pub(crate) static FULL: LazyLock<Stack> = LazyLock::new(|| Stack::full(REGION));

pub(crate) struct Stack {
    /// By logical id. That of a nested one is like `Roles.ChatRole`.
    pub resources: BTreeMap<String, Value>,
    /// Their properties with the globals, by the name of the binary.
    pub functions: BTreeMap<String, Value>,
    pub outputs: Map<String, Value>,
}

impl Stack {
    pub(crate) fn new(region: &str, parameters: &Value) -> Self {
        let scope = Scope::open("template.yaml", String::new(), region, parameters);
        let (resources, globals) = (scope.resources(), scope.globals());
        let mut functions = BTreeMap::new();
        for (id, resource) in
            resources.iter().filter(|it| it.1["Type"] == "AWS::Serverless::Function")
        {
            let mut function = globals["Function"].clone();
            function["FunctionName"] = format!("{NAME}-{id}").into();
            merge(&mut function, &resource["Properties"]);
            let binary =
                text(&function["CodeUri"]).strip_prefix("target/lambda/").unwrap().to_owned();
            assert!(functions.insert(binary, function).is_none(), "{id} is a double");
        }
        Self { resources, functions, outputs: scope.outputs() }
    }

    pub(crate) fn full(region: &str) -> Self {
        let parameters = json!({
            "McpEnabled": "true", "FeishuEnabled": "true", "WecomEnabled": "true",
            "DingtalkEnabled": "true", "QqEnabled": "true", "WechatMpEnabled": "true",
            "PythonRuntime": "python3.13", "PythonLayerArn": "layer",
            "AlarmEmail": "owner@example.com", "MonthlyBudget": "20", "ChatUrlConcurrency": "5",
            "DomainName": "chat.example.com", "HostedZoneId": "Z1", "FixedOutboundAddress": "true",
            "SettingsRevision": "9".repeat(256),
        });
        Self::new(region, &parameters)
    }

    /// The properties of each resource of a type.
    pub(crate) fn all(&self, kind: &str) -> Vec<&Value> {
        self.resources
            .values()
            .filter(|it| it["Type"] == kind)
            .map(|it| &it["Properties"])
            .collect()
    }

    /// The properties of the resource that has this name or ARN.
    pub(crate) fn named(&self, name: &Value) -> &Value {
        let (_, id) = text(name).rsplit_once(&format!("{NAME}-")).unwrap();
        &self.resources[id]["Properties"]
    }

    pub(crate) fn variables(&self, function: &str) -> &Map<String, Value> {
        self.functions[function]["Environment"]["Variables"].as_object().unwrap()
    }

    pub(crate) fn role_of(&self, function: &str) -> Role<'_> {
        Role::new(self, &self.functions[function]["Role"])
    }

    /// Each event of a type, with the function that it goes to.
    pub(crate) fn events(&self, kind: &str) -> Vec<(&str, &Value)> {
        let mut found = Vec::new();
        for (name, function) in &self.functions {
            let events = function["Events"].as_object().into_iter().flat_map(Map::values);
            let events = events.filter(|event| event["Type"] == kind);
            found.extend(events.map(|event| (name.as_str(), &event["Properties"])));
        }
        found
    }
}

#[track_caller]
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}

/// IAM takes one item for a list of one.
pub(crate) fn each(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

fn merge(base: &mut Value, own: &Value) {
    match own.as_object().filter(|_| base.is_object()) {
        Some(entries) => entries.iter().for_each(|(key, value)| merge(&mut base[key], value)),
        None => *base = own.clone(),
    }
}
