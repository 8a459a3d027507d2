import asyncio
import os
import re
import sys

import jsonschema
from mcp import Client, StdioServerParameters

from gitmem.mcp_server import server as make_server


def talk(folder, script):
    """Run `script(client)` against the real command."""
    server = StdioServerParameters(command="git", args=["loci", "mcp"], cwd=folder, env=os.environ)

    async def run():
        async with Client(server, read_timeout_seconds=120) as client:
            await script(client)

    asyncio.run(run())


async def call(client, tool, *, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    (content,) = result.content
    assert result.is_error == fails, content.text
    assert fails or re.fullmatch(r"<git-loci>\n.*\n</git-loci>", content.text, re.DOTALL)
    return content.text


def test_the_tools(project):
    project.commit("Start")
    project.agent(
        "Cache the access token, because the provider throttles logins.",
        "It is cached for an hour now.",
        {"auth.py": "def get_token(cache):\n    return cache.setdefault('token', fetch_token())\n"},
    )
    project.commit("Cache the token")
    project.loci("init", "--no-hooks")

    async def script(client):
        tools = (await client.list_tools()).tools
        assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {
            **dict.fromkeys(["pack", "context", "search", "show", "recall", "code", "diff"], True),
            "remember": False,
        }
        assert "throttles logins" in await call(client, "context", target="auth.py:2")
        assert "auth.py:1-2" in await call(client, "pack", task="token cache", at=["auth.py"])
        assert "Nothing is known" in await call(client, "pack", task="which cluster is staging?")
        id = re.search(r"id (\w+)", await call(client, "search", query="throttle"))[1]
        assert "cached for an hour" in await call(client, "show", id=id)

        sessions = await call(client, "recall", query="token")
        session = re.search(r"Session (\S+)", sessions)[1]
        assert "Files: auth.py" in sessions
        assert f"id {id}" in await call(client, "recall", session=session[:8])
        assert "auth.py:1-2" in await call(client, "code", action="find", query="getToken")
        assert "python 2" in await call(client, "code", action="overview")
        used = await call(client, "code", action="usages", query="fetch_token")
        assert "auth.py:2 in get_token" in used
        assert f"id {id}" in await call(client, "diff", since="HEAD~")
        assert "Nothing has changed" in await call(client, "diff", since="HEAD")
        assert "nonsense" in await call(client, "diff", since="nonsense", fails=True)
        wish = project.json("remember", "--global", "Answer briefly.")["memory"]["id"]
        shown = await call(client, "show", id=wish[:8])
        assert "Answer briefly" in shown and "commit" not in shown

        refusal = await call(client, "remember", text="Zebras.", privat=True, fails=True)
        assert "no argument privat; it takes text," in refusal
        await call(client, "search", query="token", wait_for_previous=True)
        assert "Zebras" not in project.loci("export", "--private").stdout
        assert "path" in await call(client, "search", query="token", path="auth.py", fails=True)
        await call(client, "remember", text="Clocks drift.", type="gotcha", at=["auth.py:1"])
        assert project.json("search", "drift")["memories"][0]["type"] == "gotcha"
        # With the server still running, others can write and even rebuild the cache.
        project.loci("remember", "Tabs are banned.")
        project.loci("index", "--rebuild")
        assert "Tabs are banned" in await call(client, "search", query="tabs")

        assert "missing.py" in await call(client, "context", target="missing.py", fails=True)
        assert "limit" in await call(client, "search", query="x", limit=0, fails=True)
        assert "No memories found" in await call(client, "search", query="zebra")

    talk(project.root, script)


def test_all_schemas_together_take_under_1500_tokens(tmp_path):
    tools = asyncio.run(make_server(tmp_path).list_tools())
    sent = (tool.model_dump_json(by_alias=True, exclude_none=True) for tool in tools)
    # GPT-2's tokenizer takes four characters of this JSON to a token. Three leaves a margin.
    assert len("".join(sent)) / 3 < 1500


def test_each_default_is_valid_by_its_own_schema(tmp_path):
    for tool in asyncio.run(make_server(tmp_path).list_tools()):
        for schema in tool.input_schema["properties"].values():
            if "default" in schema:
                jsonschema.validate(schema["default"], schema)


def test_one_target_needs_no_list_and_notices_reach_the_agent(project):
    project.commit("Start", {"auth.py": "def f():\n    pass\n\n\ndef f():\n    pass\n"})

    async def script(client):
        written = await call(client, "remember", text="Clocks drift.", at="auth.py:f")
        assert written.index("Note: this is the first f; also see auth.py:5") < written.index(
            "Remembered:"
        )
        old = re.search(r"id (\w+)", written)[1]
        await call(client, "remember", text="Clocks agree.", at="auth.py", supersedes=old)
        packed = await call(client, "pack", task="clocks", at="auth.py")
        assert "agree" in packed and "drift" not in packed

    talk(project.root, script)


def test_outside_a_repository_a_tool_says_so(tmp_path):
    async def script(client):
        assert "git repository" in await call(client, "search", query="x", fails=True)

    talk(tmp_path, script)


def test_a_missing_extra_gives_a_hint(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert " 'mcp<3,>=2.4'`" in project.loci("mcp", status=1).stderr
