"""Following symbols and lines back through history."""
