"""The operations. Each takes a Workspace and returns one typed result."""
