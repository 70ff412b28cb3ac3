//! Tasks, briefs and alerts, mostly on a clock that the test sets.

mod alerts;
mod briefs;
mod tasks;
