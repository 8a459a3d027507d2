"""The commands, as `git loci -h` lists them. Each is a module in `commands/`."""

# Only the first section has summaries, so that the help fits on a screen.
SECTIONS: dict[str, dict[str, str]] = {
    "Every day": {
        "context": "why is this file, line or symbol so?",
        "search": "find memories by words and meaning",
        "show": "one memory, with the conversation behind it",
        "blame": "a file with reasons in the margin",
        "history": "the commits that changed a symbol",
        "log": "the memories behind commits",
        "remember": "write a decision, gotcha, runbook or note",
        "sync": "share memories through a remote",
    },
    "Curate": dict.fromkeys(
        [
            *("inbox", "edit", "link", "unlink", "pin", "unpin", "confirm", "rooms", "walk"),
            *("diff", "prune", "restore", "forget", "export", "import"),
        ],
        "",
    ),
    "For agents": dict.fromkeys(["pack", "prime", "recall", "code", "graph", "mcp", "proxy"], ""),
    "Set up": dict.fromkeys(
        [
            *("init", "status", "index", "hook", "model", "distill", "doctor", "gc", "eval"),
            *("completion", "uninstall"),
        ],
        "",
    ),
    "Learn": dict.fromkeys(["demo", "docs", "help"], ""),
}
