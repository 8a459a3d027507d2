import re

import pytest

from gitmem.cache.states import States
from gitmem.cli.commands.graph import flowchart
from gitmem.curate.events import NOW, append
from gitmem.curate.forget import forget
from gitmem.curate.remember import remember
from gitmem.store.records import Revise
from gitmem.topics.graph import Edge, TopicGraph
from gitmem.topics.neighbours import neighbours
from gitmem.topics.nodes import Node
from gitmem.workspace import Workspace


@pytest.fixture
def workspace(project):
    project.commit(files={"app/users.py": "def get_user():\n    pass\n", "app/hub.py": "x = 1\n"})
    with Workspace(project.root) as workspace:
        yield workspace


@pytest.fixture
def note(workspace):
    return lambda text, **options: remember(workspace, text, **options).memory.id


def edges(project, *thing):
    found = project.json("graph", *thing)
    return {(e["source"], e["relation"], e["target"]) for e in found["edges"]}


def test_spellings_of_a_name_are_one_node(project, note):
    touching = note("It reads the replica.", at=["app/users.py:get_user"])
    naming = [note(text) for text in ("Never call getUser twice.", "To get user data, wait.")]
    for text in ("getUserName is another thing.", "The widget user is nobody."):
        note(text)
    for spelling in (
        "get_user",
        "GetUser",
        "get user",
        "getuser",
        "name:get-user",
        "app/users.py:get_user",
        "app/users.py:2",
    ):
        found = project.json("graph", spelling)
        assert found["centre"] == {"id": "name:getuser", "kind": "symbol", "label": "get_user"}
        assert (found["memories"], set(found["spellings"])) == (3, {"getUser", "get user"})
    assert edges(project, "getUser") >= {
        (f"memory:{touching}", "touches", "name:getuser"),
        *((f"memory:{id}", "mentions", "name:getuser") for id in naming),
        ("name:getuser", "near", "file:app/users.py"),
    }
    assert all(re.match(r"\d{4}-\d\d-\d\dT", edge["date"]) for edge in found["edges"])


@pytest.mark.parametrize(
    ("thing", "centre"),
    [
        ("app/users.py", "file:app/users.py"),
        ("users.py", "file:app/users.py"),
        ("app", "file:app"),
        ("Read Path", "room:read-path"),
        ("test user", "author:testuser"),
        ("name:read path", "name:readpath"),
        ("缓存", "name:缓存"),
    ],
)
def test_each_kind_of_thing(project, note, thing, centre):
    id = note("The read path: 使用缓存。", at=["app/users.py:get_user"], rooms=["Read path"])
    assert project.json("graph", thing)["centre"]["id"] == centre
    assert id[:8] in project.loci("graph", thing).stdout


@pytest.mark.parametrize("thing", ["nothing", '" OR', "%", "../..", "\udcff", "file:", "abcd"])
def test_an_unknown_thing_is_no_failure(project, note, thing):
    note("Never call getUser twice.")
    assert "No memory has it" in project.loci("graph", thing).stdout


def test_links_and_succession(project, note):
    old, other = note("Poll with fetchAll."), note("Unrelated words.")
    new = note("Subscribe instead of fetchAll.", supersedes=[old], links=[other])
    one, two = sorted([f"memory:{new}", f"memory:{other}"])
    expected = {(f"memory:{new}", "supersedes", f"memory:{old}"), (one, "links", two)}
    assert edges(project, new[:8]) >= expected
    assert edges(project, "fetchAll") >= expected
    assert project.json("graph", "fetchAll")["memories"] == 1
    assert f"superseded by {new[:8]}" in project.loci("graph", old).stdout


def test_facts_are_typed_edges_between_entities(project, workspace, note):
    for fact in (("RetryPolicy", "depends_on", "clock"), ("retry policy", "Depends on", "Clock")):
        append(workspace, [Revise(id=note("Some words."), at=NOW, facts=(fact,))])
    found = project.json("graph", "retry_policy")
    (edge,) = (edge for edge in found["edges"] if edge["relation"] == "depends on")
    assert (edge["source"], edge["target"], edge["memories"]) == (
        "name:retrypolicy",
        "name:clock",
        2,
    )
    assert re.search("Relations\n.* depends on [Cc]lock", project.loci("graph", "clock").stdout)


def test_related_puts_links_first_and_hubs_last(workspace, note):
    crowd = {note(f"Change {n}.", at=["app/hub.py"]) for n in range(5)}
    close, linked = note("The retry_budget is three."), note("Unrelated words.")
    note("Nothing in common.")
    replaced = note("The retryBudget is two.")
    note("That no longer holds.", supersedes=[replaced])
    seed = note("Spend the retryBudget slowly.", at=["app/hub.py"], links=[linked])
    states = States(workspace.cache, workspace.commits)
    first, second, *rest = (m.id for m in neighbours(states, [seed, "unknown"], 20))
    assert (first, second, set(rest)) == (linked, close, crowd)
    assert [m.id for m in neighbours(states, [seed], 1)] == [linked]


def test_a_forgotten_memory_leaves_the_graph(project, workspace, note):
    id = note("The zebraCrossing is secret.")
    assert project.json("graph", "zebraCrossing")["memories"] == 1
    forget(workspace, [id])
    assert project.json("graph", "zebraCrossing")["centre"] is None


def test_labels_stay_text_in_mermaid():
    text = 'a"] --> b\n<b>`c`</b> %%{init}%% #35; fa:fa-x $$x$$ _d_ | get_user'
    node = Node(id="name:end", kind="entity", label=text)
    edge = Edge(source=node.id, relation=text, target=node.id, date="2026-01-05T09:00:00Z")
    _, box, arrow, _ = flowchart(TopicGraph(nodes=(node,), edges=(edge,)))
    label = r'"(?:[\w .,/…-]|#\d+;)+"'
    assert re.fullmatch(rf" +n0\[{label}\]", box)
    assert re.fullmatch(rf" +n0 -->\|{label}\| n0", arrow)
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), box).count('a"] --> b <b>`c`') == 1


def test_mermaid_from_the_command(project, note):
    note("Never call getUser twice.")
    assert '    n0["getUser"]\n' in project.loci("graph", "getUser", "--mermaid").stdout
    project.loci("graph", "getUser", "--mermaid", "--json", status=2)


def test_a_name_ends_where_japanese_begins(project, note):
    id = note("設定はretryBudgetに変更してください。")
    assert (f"memory:{id}", "mentions", "name:retrybudget") in edges(project, id)
