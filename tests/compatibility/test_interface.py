"""The commands, flags and fields that a release's manual shows keep working."""

import asyncio
import inspect
import json
import re

import gitmem
from gitmem.mcp_server import server
from tests.support.commands import all_commands
from tests.support.curating import captured, remember

FLAGS = """
context: --symbol --branch --rev -n --limit --full --as-of --json
search: -n --limit --mode --file --branch --author --room --tag --type --since --until --as-of
  --all-repos --global --json
show: --json
blame: --rev --json
history: --rev --json
log: -L --since -n --limit --format --as-of --json
remember: --at --type --room --tag --link --supersedes --pin --private --global --json
sync: --pull-only --push-only --dry-run --auto --json
inbox: --rejected --limit --json
inbox approve: --json
inbox reject: --reason --json
inbox review:
edit: --type --room --tag --supersedes --json
link: --json
unlink: --json
pin: --json
unpin: --json
confirm: --at --json
rooms: --rename --merge-into --limit --json
walk: --json
diff: --since --json
prune: --room --threshold --apply --json
restore: --json
forget: --session --file --branch --author --room --since --until --purge --dry-run --yes --json
export: --format -o --output --private --json
import: --json
pack: --budget --at --json
prime: --json
recall: --session --file --branch -n --limit --all-repos --json
code:
code find: --limit --json
code overview: --limit --json
code usages: --limit --json
graph: --limit --mermaid --as-of --json
mcp:
proxy: --forward-to --port --budget --window --json
init: --no-hooks --no-import --agent --agents-md --json
status: --json
index: --harness --everywhere --rebuild --dry-run --json
hook:
hook install: --harness --json
hook uninstall: --harness --json
model: --json
distill: --limit --dry-run --setup --json
doctor: --fix --json
gc: --json
eval: --floor -k --mode --json
lsp:
completion:
uninstall: --json
demo: --keep
docs: --json
help:
"""
# A call, the path to an object in its JSON, and that object's fields.
FIELDS = """
context client.py:2 > : answer other_reasons quotes warnings memories widened
context client.py:2 > answer: text stated source confidence memory commit author date line symbol
  part_of caveats
context client.py:2 > memories 0: id exchange_core match freshness conflict repository facts
blame client.py > runs 0: answer
history client.py:send > commits 0: answer
search gateway > : memories warnings abstained
prime > : text memories
pack gateway --at client.py:send > : text warnings answers memories code tokens confidence abstained
pack gateway --at client.py:send > memories 0: layer freshness excerpt
pack gateway --at client.py:send > code 0: path name kind signature start_line end_line role
pack vendor the parser > warnings 0: text how memory session
recall > : sessions abstained
recall > sessions 0: id harness author branch started_at ended_at summary files_touched commits
  memories resume captured_here
code overview > : roles languages subsystems
code find send > : definitions matched_by
code usages send > : definitions usages total
graph client.py > : centre nodes edges
graph client.py > nodes 0: id kind label
graph client.py > edges 0: source relation target date memories
status > told: times briefings sessions tokens days latest
doctor > checks 0: name status message hint
"""
TOOLS = """
pack: task budget at
context: target limit
search: query limit file
show: id
recall: query session file limit
code: action query limit
diff: since limit
remember: text type at supersedes private
"""
METHODS = """
__init__: path session
context: target limit
search: query limit file
remember: text at type supersedes pin private
pack: task budget at
prepare: messages budget window
process: user assistant
"""


def rows(table):
    """Yield each row's subject and its names. An indented line continues a row."""
    for row in re.split(r"\n(?! )", table.strip()):
        subject, names = re.split(r":(?: |$)", row)
        yield subject, set(names.split())


def test_commands_and_flags():
    commands = dict(all_commands())
    for name, flags in rows(FLAGS):
        assert flags <= {flag for each in commands[name].params for flag in each.opts}, name


def test_json_fields(project):
    captured(project)
    remember(project, "The gateway drops calls.", "--at", "client.py:close")
    project.agent("Speed it up", "Dropped: vendor the parser, because its licence forbids that")
    project.loci("index")
    for subject, fields in rows(FIELDS):
        call, _, path = subject.partition(" >")
        found = json.loads(project.loci(*call.split(), "--json").stdout)
        for key in path.split():
            found = found[int(key) if key.isdigit() else key]
        assert fields <= found.keys(), subject


def test_mcp_tools(tmp_path):
    tools = {tool.name: tool for tool in asyncio.run(server(tmp_path).list_tools())}
    for name, arguments in rows(TOOLS):
        assert arguments <= tools[name].input_schema["properties"].keys(), name


def test_python_api():
    assert {"Context", "LociError", "Memory", "Pack", "Repository"} <= set(gitmem.__all__)
    for name, arguments in rows(METHODS):
        assert arguments <= inspect.signature(getattr(gitmem.Repository, name)).parameters.keys()
