"""The reader: a language model that reads each session, and says what is worth keeping."""
