"""Turning agents' transcripts into memories that are linked to commits."""
