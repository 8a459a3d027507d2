"""The commands, in groups. The command NAME is the function `NAME_command`."""
