//! Wiring, HTTP routes and jobs.
