"""Reading what was said, once, for everything that quotes it.

`paragraphs` cuts a text up, `sentences` labels each sentence by the phrases in `cues`, `quotes`
joins neighbours into passages, and `conversation` leaves out those that were refused or overruled.
"""
