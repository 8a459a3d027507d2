"""Sharing memories: syncing with a remote, exporting and importing."""
