//! Queues a task that is due.

fn main() -> std::process::ExitCode {
    xclaw_functions::firing::serve(xclaw_core::ports::Function::ScheduledTask)
}
