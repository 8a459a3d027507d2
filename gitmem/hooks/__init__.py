"""Installing the hooks of git and of the agents."""
