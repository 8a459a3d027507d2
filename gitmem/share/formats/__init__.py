"""The formats of an export: JSON, Markdown and a web page."""
