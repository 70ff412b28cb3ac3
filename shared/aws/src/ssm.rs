//! Settings kept in SSM Parameter Store.

use aws_config::SdkConfig;
use aws_config::retry::RetryConfig;
use aws_sdk_ssm::Client;
use aws_sdk_ssm::types::Parameter;
use futures::future::try_join_all;

use crate::explain::explain;
use crate::{AwsError, config};

pub(crate) const ORIGIN: &str = "SSM Parameter Store";
const NAMES_PER_CALL: usize = 10;

/// Decrypted, by the last part of the parameters' names.
type Values = Vec<(String, String)>;

/// The parameters directly in the folder `path`.
pub(crate) async fn read(sdk: &SdkConfig, path: &str) -> Result<Values, AwsError> {
    let request = client(sdk, path)?.get_parameters_by_path();
    let mut pages = request.path(path).with_decryption(true).into_paginator().send();
    let mut values = Vec::new();
    while let Some(page) = pages.try_next().await.map_err(|error| failed(path, explain(&error)))? {
        values.extend(page.parameters.into_iter().flatten().filter_map(setting));
    }
    Ok(values)
}

/// Those of `keys` that are in the folder `path`.
pub(crate) async fn read_named(
    sdk: &SdkConfig,
    path: &str,
    keys: &[String],
) -> Result<Values, AwsError> {
    let (client, folder) = (client(sdk, path)?, path.trim_end_matches('/'));
    let calls = keys.chunks(NAMES_PER_CALL).map(|keys| {
        let names = keys.iter().map(|key| format!("{folder}/{key}")).collect();
        client.get_parameters().set_names(Some(names)).with_decryption(true).send()
    });
    let replies = try_join_all(calls).await.map_err(|error| failed(path, explain(&error)))?;
    Ok(replies
        .into_iter()
        .filter_map(|reply| reply.parameters)
        .flatten()
        .filter_map(setting)
        .collect())
}

fn client(sdk: &SdkConfig, path: &str) -> Result<Client, AwsError> {
    if !path.starts_with('/') {
        return Err(failed(path, "`ssm_path` must start with a slash, as in /xclaw".into()));
    }
    // A burst of cold starts meets SSM's low request quota.
    let config = aws_sdk_ssm::config::Builder::from(sdk)
        .retry_config(RetryConfig::standard().with_max_attempts(4))
        .timeout_config(config::timeouts(config::CALL_TIMEOUT));
    Ok(Client::from_conf(config.build()))
}

fn setting(parameter: Parameter) -> Option<(String, String)> {
    Some((parameter.name?.rsplit('/').next()?.to_owned(), parameter.value?))
}

fn failed(path: &str, why: String) -> AwsError {
    AwsError::Parameters { path: path.to_owned(), why }
}
