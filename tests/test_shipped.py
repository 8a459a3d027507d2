import importlib.metadata
import shlex
import sys

import pytest

from gitmem.shipped import how_to_install

METADATA = """Name: git-loci
Requires-Dist: click>=8
Requires-Dist: pygls<4,>=3; extra == 'lsp'
Requires-Dist: mcp<3,>=2.4; extra == 'mcp'
"""
RECEIPT = '[tool]\nrequirements = [{ name = "git-loci", extras = ["lsp"], directory = "/src" }]\n'
FOLDER, WHEEL = '{"url": "file:///src", "dir_info": {}}', '{"url": "file:///a.whl"}'
WITH_UV = "uv pip install --python '/my python' 'mcp<3,>=2.4'"


@pytest.mark.parametrize(
    ("installer", "mark", "origin", "command"),
    [
        ("pip", "pipx_metadata.json", FOLDER, "pipx inject git-loci 'mcp<3,>=2.4'"),
        ("uv", "pipx_metadata.json", FOLDER, "pipx inject git-loci 'mcp<3,>=2.4'"),
        ("uv", "uv-receipt.toml", FOLDER, "uv tool install 'git-loci[lsp,mcp] @ file:///src'"),
        ("uv", "uv-receipt.toml", WHEEL, WITH_UV),
        ("uv", "pyvenv.cfg", FOLDER, WITH_UV),
        ("pip", "pyvenv.cfg", FOLDER, "'/my python' -m pip install 'mcp<3,>=2.4'"),
    ],
)
def test_a_missing_extra_names_the_command_for_this_installation(
    tmp_path, monkeypatch, installer, mark, origin, command
):
    prefix = tmp_path / "git-loci"
    prefix.mkdir()
    files = {mark: RECEIPT, "METADATA": METADATA, "INSTALLER": installer, "direct_url.json": origin}
    for name, text in files.items():
        (prefix / name).write_text(text)
    own = importlib.metadata.Distribution.at(prefix)
    monkeypatch.setattr(importlib.metadata, "distribution", lambda _: own)
    monkeypatch.setattr(sys, "prefix", str(prefix))
    monkeypatch.setattr(sys, "executable", "/my python")
    assert shlex.split(how_to_install("mcp").split("`")[1]) == shlex.split(command)
