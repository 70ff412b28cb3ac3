//! What CloudFormation makes of a template's parameters, conditions and intrinsic functions.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Map, Value, json};

use super::{ACCOUNT, NAME, ROOT, each, text, yaml};

const NESTED: &str = "AWS::Serverless::Application";

/// One template with its parameters.
pub(super) struct Scope<'a> {
    template: Value,
    /// Goes before its logical ids, as in `Roles.`.
    prefix: String,
    region: &'a str,
    parameters: Map<String, Value>,
}

impl<'a> Scope<'a> {
    pub(super) fn open(file: &str, prefix: String, region: &'a str, given: &Value) -> Self {
        let template = yaml::parse(&fs::read_to_string(format!("{ROOT}/{file}")).unwrap());
        let mut parameters = Map::new();
        for (name, declared) in template["Parameters"].as_object().unwrap() {
            let value = given.get(name).or(declared.get("Default"));
            let value = value.unwrap_or_else(|| panic!("{file} is not given {name}"));
            parameters.insert(name.clone(), value.clone());
        }
        for name in given.as_object().unwrap().keys() {
            assert!(parameters.contains_key(name), "{file} has no parameter {name}");
        }
        Self { template, prefix, region, parameters }
    }

    /// Those whose conditions hold, nested ones included.
    pub(super) fn resources(&self) -> BTreeMap<String, Value> {
        let mut resources = BTreeMap::new();
        for (id, resource) in self.present("Resources") {
            if resource["Type"] == NESTED {
                resources.extend(self.nested(id).resources());
            } else {
                resources.insert(format!("{}{id}", self.prefix), self.value(resource));
            }
        }
        resources
    }

    pub(super) fn outputs(&self) -> Map<String, Value> {
        self.present("Outputs").map(|(id, it)| (id.clone(), self.value(&it["Value"]))).collect()
    }

    pub(super) fn globals(&self) -> Value {
        self.value(&self.template["Globals"])
    }

    fn present(&self, section: &str) -> impl Iterator<Item = (&String, &Value)> {
        self.template[section].as_object().unwrap().iter().filter(|(_, it)| self.is_present(it))
    }

    fn is_present(&self, entry: &Value) -> bool {
        entry.get("Condition").is_none_or(|name| self.holds(name))
    }

    fn holds(&self, condition: &Value) -> bool {
        self.value(&self.template["Conditions"][text(condition)]).as_bool().unwrap()
    }

    fn nested(&self, id: &str) -> Self {
        let properties = self.value(&self.resource(id)["Properties"]);
        let (file, prefix) = (text(&properties["Location"]), format!("{}{id}.", self.prefix));
        Self::open(file, prefix, self.region, &properties["Parameters"])
    }

    /// Null for one that SAM adds, such as the HTTP API.
    fn resource(&self, id: &str) -> &Value {
        let resource = &self.template["Resources"][id];
        assert!(self.is_present(resource), "{id} is referred to where it does not exist");
        resource
    }

    /// Null stands for `AWS::NoValue`, and is left out of lists and mappings.
    fn value(&self, value: &Value) -> Value {
        match value {
            Value::Array(items) => {
                items.iter().map(|it| self.value(it)).filter(|it| !it.is_null()).collect()
            }
            Value::Object(entries) => match entries.iter().next() {
                Some((tag, argument)) if tag.starts_with('!') => self.call(tag, argument),
                _ => {
                    let entries = entries.iter().map(|(key, it)| (key.clone(), self.value(it)));
                    Value::Object(entries.filter(|(_, it)| !it.is_null()).collect())
                }
            },
            scalar => scalar.clone(),
        }
    }

    fn call(&self, tag: &str, argument: &Value) -> Value {
        let at = |index: usize| self.value(&argument[index]);
        let is_true = |it: &Value| self.value(it).as_bool().unwrap();
        match tag {
            "!Ref" | "!GetAtt" => self.lookup(text(argument)),
            "!Sub" => {
                let mut pieces = text(argument).split("${");
                let start = pieces.next().unwrap().to_owned();
                let filled = pieces.fold(start, |done, piece| {
                    let (name, rest) = piece.split_once('}').unwrap();
                    done + text(&self.lookup(name)) + rest
                });
                filled.into()
            }
            "!If" => at(if self.holds(&argument[0]) { 1 } else { 2 }),
            "!Condition" => self.holds(argument).into(),
            "!Equals" => (at(0) == at(1)).into(),
            "!Not" => (!is_true(&argument[0])).into(),
            "!And" => each(argument).iter().all(is_true).into(),
            "!Or" => each(argument).iter().any(is_true).into(),
            "!GetAZs" => json!([format!("{}a", self.region)]),
            "!Select" => at(1)[text(&at(0)).parse::<usize>().unwrap()].clone(),
            _ => panic!("the tests do not know {tag}"),
        }
    }

    fn lookup(&self, name: &str) -> Value {
        let in_china = self.region.starts_with("cn-");
        match name {
            "AWS::NoValue" => Value::Null,
            "AWS::AccountId" => ACCOUNT.into(),
            "AWS::Partition" => if in_china { "aws-cn" } else { "aws" }.into(),
            "AWS::Region" => self.region.into(),
            "AWS::StackName" => NAME.into(),
            "AWS::URLSuffix" => if in_china { "amazonaws.com.cn" } else { "amazonaws.com" }.into(),
            _ if self.parameters.contains_key(name) => self.parameters[name].clone(),
            _ => {
                let (id, attribute) = name.split_once('.').unwrap_or((name, ""));
                match attribute.strip_prefix("Outputs.") {
                    Some(output) => self.nested(id).outputs()[output].clone(),
                    None => self.attribute(id, attribute).into(),
                }
            }
        }
    }

    /// A resource is named after the stack and its logical id.
    fn attribute(&self, id: &str, attribute: &str) -> String {
        let resource = self.resource(id);
        let name = match resource["Properties"].get("FunctionName") {
            Some(name) => text(&self.value(name)).to_owned(),
            None => format!("{NAME}-{}{id}", self.prefix),
        };
        let (partition, region) = (self.lookup("AWS::Partition"), self.region);
        let partition = text(&partition);
        let arn =
            |service, kind| format!("arn:{partition}:{service}:{region}:{ACCOUNT}:{kind}{name}");
        match (resource["Type"].as_str().unwrap_or_default(), attribute) {
            ("AWS::SQS::Queue", "") => format!("https://sqs.{region}.invalid/{ACCOUNT}/{name}"),
            ("AWS::SQS::Queue", "Arn") => arn("sqs", ""),
            ("AWS::DynamoDB::Table", "Arn") => arn("dynamodb", "table/"),
            ("AWS::Serverless::Function", "Arn") => arn("lambda", "function:"),
            ("AWS::Scheduler::ScheduleGroup", "Arn") => arn("scheduler", "schedule-group/"),
            ("AWS::Logs::LogGroup", "Arn") => arn("logs", "log-group:") + ":*",
            ("AWS::S3::Bucket", "Arn") => format!("arn:{partition}:s3:::{name}"),
            ("AWS::IAM::Role", "Arn") => format!("arn:{partition}:iam::{ACCOUNT}:role/{name}"),
            (_, "" | "QueueName") => name,
            _ => format!("{name}.{attribute}"),
        }
    }
}
