"""Writing the `jsonl` format."""

import json


def feed(home, *lines, end="\n"):
    folder = home / ".local/share/git-loci/sessions"
    folder.mkdir(parents=True, exist_ok=True)
    base = {"session": "s", "started_at": "2026-03-01T09:30:00Z", "reply": "Done, since it broke."}
    (folder / "feed.jsonl").write_text("".join(json.dumps(base | line) + end for line in lines))
