"""What the agents' readers share: decoding records, finding edits and commits, building turns."""
