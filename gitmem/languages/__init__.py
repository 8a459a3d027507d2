"""Symbols in source files: one tree-sitter query for each language."""
