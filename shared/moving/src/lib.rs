//! Export, restore, deletion, and import from the Python XClaw.
