//! Starts the fan-out of a market's brief.

fn main() -> std::process::ExitCode {
    xclaw_functions::firing::serve(xclaw_core::ports::Function::MarketPush)
}
