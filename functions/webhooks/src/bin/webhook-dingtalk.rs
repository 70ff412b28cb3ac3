//! DingTalk's webhook behind API Gateway.

fn main() -> std::process::ExitCode {
    xclaw_webhooks::serve("dingtalk")
}
