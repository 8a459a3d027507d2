"""Setting a repository up, reporting on it and repairing it."""
