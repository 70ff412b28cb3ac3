"""What a Python skill imports from XClaw."""
