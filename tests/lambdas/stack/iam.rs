//! Whether a role allows a call, for the parts of IAM's language that the roles use.

use serde_json::Value;

use super::{Stack, each, text};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Call {
    pub action: String,
    pub resource: String,
    /// The partitions that a call to DynamoDB touches.
    pub keys: Vec<String>,
}

impl Call {
    pub(crate) fn new(action: impl Into<String>, resource: impl Into<String>) -> Self {
        Self { action: action.into(), resource: resource.into(), keys: Vec::new() }
    }
}

pub(crate) struct Role<'a> {
    pub statements: Vec<&'a Value>,
}

impl<'a> Role<'a> {
    pub(crate) fn new(stack: &'a Stack, arn: &Value) -> Self {
        let role = stack.named(arn);
        let managed = each(&role["ManagedPolicyArns"]).iter().map(|arn| stack.named(arn));
        let policies = managed.chain(each(&role["Policies"]));
        Self {
            statements: policies.flat_map(|it| each(&it["PolicyDocument"]["Statement"])).collect(),
        }
    }

    pub(crate) fn allows(&self, call: &Call) -> bool {
        let covers = |statement: &Value| {
            let mut conditions = statement["Condition"].as_object().into_iter().flatten();
            matches_any(&statement["Action"], &call.action)
                && matches_any(&statement["Resource"], &call.resource)
                && conditions.all(|(operator, tests)| holds(operator, tests, call))
        };
        let effects = self.statements.iter().filter(|it| covers(it)).map(|it| text(&it["Effect"]));
        let effects: Vec<_> = effects.collect();
        effects.contains(&"Allow") && !effects.contains(&"Deny")
    }
}

fn holds(operator: &str, tests: &Value, call: &Call) -> bool {
    tests.as_object().unwrap().iter().all(|(key, wanted)| match (operator, key.as_str()) {
        ("ForAllValues:StringLike", "dynamodb:LeadingKeys") => {
            call.keys.iter().all(|key| matches_any(wanted, key))
        }
        // No other service is ever passed a role.
        ("StringEquals", "iam:PassedToService") => wanted == "scheduler.amazonaws.com",
        _ => panic!("the tests do not know the condition {operator} on {key}"),
    })
}

fn matches_any(patterns: &Value, name: &str) -> bool {
    each(patterns).iter().any(|pattern| matches(text(pattern).as_bytes(), name.as_bytes()))
}

fn matches(pattern: &[u8], name: &[u8]) -> bool {
    match pattern {
        [] => name.is_empty(),
        [b'*', rest @ ..] => (0..=name.len()).any(|skipped| matches(rest, &name[skipped..])),
        [first, rest @ ..] => name.first() == Some(first) && matches(rest, &name[1..]),
    }
}
