"""Matching what was written in conversations to what was committed."""
