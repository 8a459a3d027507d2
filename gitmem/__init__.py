"""Memory for coding agents that lives in the git repository."""
