"""The commands, as `git loci -h` lists them. Each is a module in `commands/`."""

# Sections without summaries are listed on one line, so that the help fits on a screen.
SECTIONS: dict[str, dict[str, str]] = {
    "Every day": {
        "context": "why is this file, line or symbol so?",
        "search": "find memories by words and meaning",
        "show": "one memory, with the conversation behind it",
        "blame": "a file with reasons in the margin",
        "history": "the commits that changed a symbol",
        "log": "the memories behind commits",
    },
    "Set up and maintain": dict.fromkeys(
        ["init", "index", "status", "hook", "model", "completion", "uninstall"], ""
    ),
    "Learn": dict.fromkeys(["demo", "help"], ""),
}
