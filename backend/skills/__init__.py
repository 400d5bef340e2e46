"""Written procedures that an agent loads when it needs them, in the Agent Skills format."""
