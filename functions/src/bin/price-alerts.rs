//! Checks a market's price alerts.

fn main() -> std::process::ExitCode {
    xclaw_functions::firing::serve(xclaw_core::ports::Function::PriceAlerts)
}
