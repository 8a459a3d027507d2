"""The durable stores: shared notes and the local journal."""
