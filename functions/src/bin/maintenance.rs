//! Brings the schedules into line with the Store.

fn main() -> std::process::ExitCode {
    xclaw_functions::firing::serve(xclaw_core::ports::Function::Maintenance)
}
