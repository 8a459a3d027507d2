import json
from urllib.parse import quote

from tests.harnesses.specimens import Specimen, replaced


class VSCodeSpecimen(Specimen):
    """A written sample."""

    name = harness_name = "vscode"
    can_resume = False
    hand_over = "Start implementation"
    path = ".config/Code/User/workspaceStorage/0a1b/chatSessions/{}.jsonl"

    def write(self, content, key="a"):
        file = super().write(content, key)
        opened = {"folder": f"file://{quote(str(self.root))}"}
        (file.parents[1] / "workspace.json").write_text(json.dumps(opened))
        return file

    def forked(self):
        return replaced(self.records, "request_", "request_b")
