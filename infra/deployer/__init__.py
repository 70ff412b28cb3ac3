"""What `infra/deploy` runs. `cli` is the way in."""
