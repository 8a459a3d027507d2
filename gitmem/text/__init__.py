"""Words, sentences, turns of phrase and Markdown: all that treats text as language."""
