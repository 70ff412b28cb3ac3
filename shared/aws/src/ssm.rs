//! Settings kept in SSM Parameter Store.

use aws_config::SdkConfig;
use aws_config::retry::RetryConfig;
use aws_sdk_ssm::Client;

use crate::explain::explain;
use crate::{AwsError, config};

/// The parameters directly in the folder `path`, decrypted, by the last part of their names.
pub(crate) async fn read(sdk: &SdkConfig, path: &str) -> Result<Vec<(String, String)>, AwsError> {
    let fail = |why: String| AwsError::Parameters { path: path.to_owned(), why };
    if !path.starts_with('/') {
        return Err(fail("`ssm_path` must start with a slash, as in /xclaw".into()));
    }
    // A burst of cold starts meets SSM's low request quota.
    let config = aws_sdk_ssm::config::Builder::from(sdk)
        .retry_config(RetryConfig::standard().with_max_attempts(4))
        .timeout_config(config::timeouts(config::CALL_TIMEOUT));
    let request = Client::from_conf(config.build()).get_parameters_by_path();
    let mut pages = request.path(path).with_decryption(true).into_paginator().send();
    let mut values = Vec::new();
    while let Some(page) = pages.try_next().await.map_err(|error| fail(explain(&error)))? {
        values.extend(page.parameters.into_iter().flatten().filter_map(|parameter| {
            Some((parameter.name?.rsplit('/').next()?.to_owned(), parameter.value?))
        }));
    }
    Ok(values)
}
