//! The store on one DynamoDB table.

mod error;
mod item;
mod request;

use std::sync::Arc;

use async_trait::async_trait;
use aws_config::SdkConfig;
use aws_config::retry::RetryConfig;
use aws_sdk_dynamodb::Client;
use xclaw_core::Clock;
use xclaw_core::ports::{Item, Key, Page, Query, Store, StoreError, Write};

use self::item::{PARTITION, SORT};
use self::request::Request;
use crate::config;

pub(crate) struct DynamoStore {
    client: config::Lazy<Client>,
    table: String,
    clock: Arc<dyn Clock>,
}

impl DynamoStore {
    pub(crate) fn new(sdk: &SdkConfig, table: String, clock: Arc<dyn Clock>) -> Self {
        // The SDK would repeat a write whose response was lost: an addition would count twice, and
        // a conditional put would conflict with itself.
        let config = aws_sdk_dynamodb::config::Builder::from(sdk)
            .retry_config(RetryConfig::disabled())
            .timeout_config(config::timeouts(config::CALL_TIMEOUT));
        let client = config::Lazy::new(Box::new(|| Client::from_conf(config.build())));
        Self { client, table, clock }
    }

    fn now(&self) -> i64 {
        self.clock.now().as_second()
    }

    /// Half the price of a transaction of one item, and it cancels nobody else's.
    async fn write_one(&self, request: Request) -> Result<(), StoreError> {
        match request {
            Request::Put(put) => {
                let call = self
                    .client
                    .put_item()
                    .table_name(put.table_name)
                    .set_item(Some(put.item))
                    .set_condition_expression(put.condition_expression)
                    .set_expression_attribute_names(put.expression_attribute_names)
                    .set_expression_attribute_values(put.expression_attribute_values);
                call.send().await.map(drop).map_err(|e| error::of_call(&self.table, e))
            }
            Request::Delete(delete) => {
                let call = self
                    .client
                    .delete_item()
                    .table_name(delete.table_name)
                    .set_key(Some(delete.key))
                    .set_condition_expression(delete.condition_expression)
                    .set_expression_attribute_names(delete.expression_attribute_names)
                    .set_expression_attribute_values(delete.expression_attribute_values);
                call.send().await.map(drop).map_err(|e| error::of_call(&self.table, e))
            }
            Request::Update(update) => {
                let call = self
                    .client
                    .update_item()
                    .table_name(update.table_name)
                    .set_key(Some(update.key))
                    .update_expression(update.update_expression)
                    .set_condition_expression(update.condition_expression)
                    .set_expression_attribute_names(update.expression_attribute_names)
                    .set_expression_attribute_values(update.expression_attribute_values);
                call.send().await.map(drop).map_err(|e| error::of_call(&self.table, e))
            }
        }
    }
}

#[async_trait]
impl Store for DynamoStore {
    async fn get(&self, key: &Key) -> Result<Option<Item>, StoreError> {
        key.check()?;
        let call = self
            .client
            .get_item()
            .table_name(&self.table)
            .set_key(Some(item::key(&key.partition, &key.sort)))
            .consistent_read(true);
        let found = call.send().await.map_err(|e| error::of_call(&self.table, e))?.item;
        found.map_or(Ok(None), |attributes| item::read(attributes, self.now()))
    }

    async fn query(&self, query: &Query) -> Result<Page, StoreError> {
        query.check()?;
        let call = self
            .client
            .query()
            .table_name(&self.table)
            .consistent_read(true)
            .scan_index_forward(!query.descending)
            .set_limit(i32::try_from(query.limit).ok())
            .set_exclusive_start_key(query.after.as_ref().map(|at| item::key(&query.partition, at)))
            .expression_attribute_values(":partition", item::text(&query.partition));
        let in_partition = format!("{PARTITION} = :partition");
        let call = if query.prefix.is_empty() {
            call.key_condition_expression(in_partition)
        } else {
            call.key_condition_expression(format!(
                "{in_partition} AND begins_with({SORT}, :prefix)"
            ))
            .expression_attribute_values(":prefix", item::text(&query.prefix))
        };
        let page = call.send().await.map_err(|e| error::of_call(&self.table, e))?;

        let now = self.now();
        let items = page.items.into_iter().flatten();
        let last = page.last_evaluated_key.filter(|key| !key.is_empty());
        Ok(Page {
            items: items
                .filter_map(|attributes| item::read(attributes, now).transpose())
                .collect::<Result<_, _>>()?,
            next: last.map(|mut key| item::take_text(&mut key, SORT)).transpose()?,
        })
    }

    async fn write(&self, writes: &[Write]) -> Result<(), StoreError> {
        Write::check_all(writes)?;
        let now = self.now();
        let request = |write| {
            Request::new(&self.table, write, now)
                .map_err(|error| StoreError::Invalid(error.to_string()))
        };
        match writes {
            [] => Ok(()),
            [only] => self.write_one(request(only)?).await,
            _ => {
                let parts = writes.iter().map(|write| request(write).map(Request::in_transaction));
                let parts = parts.collect::<Result<_, _>>()?;
                let call = self.client.transact_write_items().set_transact_items(Some(parts));
                call.send().await.map(drop).map_err(|e| error::of_transaction(&self.table, e))
            }
        }
    }
}
