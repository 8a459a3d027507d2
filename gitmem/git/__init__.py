"""Access to the repository, all of it through the git executable."""
