//! The ports on DynamoDB, SQS and S3, and secrets from SSM.
