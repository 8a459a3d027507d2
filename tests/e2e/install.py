"""Install the agents from their makers' npm packages. None of their code runs here."""

import subprocess
import sys

from tests.e2e.agents import CACHE
from tests.harnesses.agents import AGENTS


def install(agent):
    prefix, wanted = CACHE / (agent.installation or agent.name), " ".join(agent.packages)
    receipt = prefix / "installed"
    if not receipt.exists() or receipt.read_text() != wanted:
        options = ["--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run(["npm", "install", *options, *agent.packages], check=True)
        receipt.write_text(wanted)


if __name__ == "__main__":
    for agent in AGENTS:
        if agent.name in sys.argv[1:] or not sys.argv[1:]:
            install(agent)
