from tests.harnesses.agents.opencode import OpenCode, OpenCodeSpecimen


class Kilo(OpenCode):
    name = harness = "kilo"
    packages = ("@kilocode/cli@7.7.7",)
    executable = "@kilocode/cli-linux-*/bin/kilo"
    flags = (*OpenCode.flags, "--auto")


class KiloSpecimen(OpenCodeSpecimen):
    name = harness_name = "kilo"
    hand_over = "Plan file: a.md\nRead this file first and treat it as the source of truth.\n\n{}"
    path = ".local/share/kilo/kilo.db"
