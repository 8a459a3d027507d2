"""What the code defines, imports and refers to, as the working tree has it now."""
