//! The operator's targets.

use serde::Deserialize;
use serde_json::Value;
use xclaw_core::settings::{Reader, SettingsError};

use super::{Address, NAME_CHARS, Service, is_name};

const KEY: &str = "push_targets";

pub(super) struct Configured {
    pub name: String,
    pub address: Address,
    pub shared: bool,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    url: String,
    secret: Option<String>,
    service: Option<Service>,
    #[serde(default)]
    shared: bool,
}

pub(super) fn read(keys: &mut Reader) -> Result<Vec<Configured>, SettingsError> {
    let mut targets = Vec::new();
    for (name, value) in keys.object(KEY)?.unwrap_or_default() {
        // It is not quoted, as it may be a key in the wrong place.
        if !is_name(&name) {
            let why = format!("a name is 1 to {NAME_CHARS} letters, digits, `-` or `_`");
            return Err(keys.bad(KEY, why));
        }
        let (address, shared) =
            parse(value).map_err(|why| keys.bad(KEY, format!("`{name}`: {why}")))?;
        address.secrets().for_each(|secret| keys.conceal(&secret));
        targets.push(Configured { name, address, shared });
    }
    Ok(targets)
}

fn parse(value: Value) -> Result<(Address, bool), &'static str> {
    let entry = match value {
        Value::String(url) => Entry { url, ..Entry::default() },
        // serde's own words would quote the values.
        value => Entry::deserialize(value).map_err(|_| {
            "expected a URL or key, or a mapping of `url` and optionally `secret`, `shared` (true \
             or false) and `service` (feishu, wecom, dingtalk, serverchan, pushplus or bark)"
        })?,
    };
    let address = match (Address::recognise(&entry.url), entry.service) {
        (Some(address), None) => address,
        (Some(address), Some(service)) if address.service == service => address,
        (_, Some(service)) => Address::hosted(service, entry.url.trim())
            .ok_or("`url` is no http(s) URL with a key where that `service` has it")?,
        (None, None) => {
            return Err(
                "it is no known service's URL or key; on a host of your own, add `service`",
            );
        }
    };
    let address = address
        .signed_with(entry.secret.as_deref())
        .ok_or("only the robots of Feishu and DingTalk take a `secret`")?;
    Ok((address, entry.shared))
}
