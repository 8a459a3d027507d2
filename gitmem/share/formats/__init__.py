"""Memories out of the repository and back in: JSON, Markdown and a web page."""
