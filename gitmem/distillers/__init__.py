"""Ways to turn an exchange into the text of a memory."""
