"""The disposable cache that answers queries about memories."""
