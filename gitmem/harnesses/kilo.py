"""Reader and plugin for Kilo, whose CLI and editor extension are built on OpenCode.

- Transcripts: `~/.local/share/kilo/kilo*.db`, read like OpenCode's. `XDG_DATA_HOME` or `KILO_DB`
  moves them. The task folders of releases before April 2026 are not read.
- Hooks: `~/.config/kilo/plugins/git-loci.js`, moved by `XDG_CONFIG_HOME`.
- Verified: `make e2e` drives the CLI 7.7.7, with the plugin. The extension was not run.
"""

from functools import partial

from gitmem.harnesses import opencode

RESUME = ("kilo", "--session")

home = partial(opencode.home, name="kilo")
sessions = partial(opencode.sessions, name="kilo")


class Reader(opencode.Reader):
    harness = "kilo"
