//! The agent loop, its context and journal, and the tool registry.
