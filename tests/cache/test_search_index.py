import os
import random
import sys
from contextlib import closing

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from gitmem.cache import text, vectors
from gitmem.cache.ann import Graph
from gitmem.cache.cache import ANY, Cache
from gitmem.cache.filters import Filters
from gitmem.cache.refresh import _insert_memory
from gitmem.cache.text import document_of
from gitmem.embedders.models import Model
from gitmem.errors import LociError
from gitmem.git.commits import parse_commit
from gitmem.model import Dropped, Exchange, Memory
from gitmem.text.words import query_terms

TOPICS = "river engine piano doctor winter garden castle rocket coffee tiger bridge wallet"


def memory(core, branch="main"):
    blank = dict.fromkeys(["specific_context", "session", "harness", "author", "distiller"], "")
    empty = dict.fromkeys(["rooms", "files_touched", "symbols", "commits"], ())
    return Memory(
        id=os.urandom(8).hex(),
        type="exchange",
        exchange_core=core,
        branch=branch,
        created_at="2026-01-05T09:00:00Z",
        local=True,
        **blank | empty,
    )


@pytest.fixture
def cache(tmp_path):
    with closing(Cache(tmp_path / "cache")) as cache:
        yield cache


def add(cache, core, branch="main"):
    number = _insert_memory(cache, memory("", branch))
    cache.index(number, document_of(memory(core), None, []))
    return number


def by_words(cache, query, filters=ANY):
    scores = cache.words.scores(query_terms(query), filters)
    return sorted(scores, key=scores.get, reverse=True)


def by_meaning(cache, embedder, query, count=10, filters=ANY):
    return list(cache.vectors.nearest(embedder.embed([query])[0], count, filters))


@pytest.fixture
def graph(cache, embedder, monkeypatch):
    """The usearch file of a cache that is big enough to have one."""
    monkeypatch.setattr(vectors, "_MAX_COMPARED", 40)
    rng = random.Random(1)
    for serial in range(300):
        branch = "rare" if serial % 60 == 0 else "side" if serial % 5 == 0 else "main"
        add(cache, " ".join(rng.choices(TOPICS.split(), k=7)), branch)
    cache.vectors.update(embedder)
    (path,) = cache.folder.glob("vectors-*")
    return path


@pytest.mark.parametrize(
    ("query", "wanted", "other"),
    [
        ("auth.py", "fix auth.py now", "py fix auth now"),
        ("a::b", "call a::b", "call b::a"),
        ('"token" AND (', "the token", "and"),
        ("NEAR(cache*, ^", "a cache", "a queue"),
        ("user", "rename getUserName", "rename getter"),
        ("user_name", "_getUserName", "name of a user"),
        ("getUserName", "get_user_name", "get a name"),
        ("header", "parseHTTPHeader", "parse"),
        ("retries", "we retry", "we try"),
        ("done", "done\U0001f973", "gone"),
        ("cafe", "the café", "the cave"),
        ("why", "why not", "because"),
        ("缓存", "我们修复了缓存失效的问题", "存在缓慢的问题"),
        ("锁", "修复了死锁问题", "修复了问题"),
        ("キャッシュ", "認証トークンをｷｬｯｼｭする", "認証トークンを捨てる"),
        ("token", "修复token过期", "修复过期"),
        ("캐시", "캐시를 지웠다", "파일을 지웠다"),
        ("कैश", "कैश साफ़ करें", "फ़ाइल पढ़ें"),
        ("\udcffbad\0byte", "a bad\ud800byte\0", "a good one"),
    ],
)
def test_finds(cache, query, wanted, other):
    numbers = [add(cache, core) for core in (other, wanted, other)]
    assert by_words(cache, query)[0] == numbers[1]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters(exclude_categories=())) | st.text("\"'*^:(){}-+, aORNT"))
@example("")
@example("\u0301 " + "word " * 3000)
def test_any_text_is_a_query_and_finds_itself(cache, query):
    number = add(cache, query)
    found = by_words(cache, query)
    assert number in found or not any(c.isascii() and c.isalnum() for c in query)


def test_put_replaces_and_drop_removes(cache):
    number = add(cache, "apples")
    commit = parse_commit("0" * 40, b"tree 0\n\nRipen\n\nSigned-off-by: alice")
    cache.index(number, document_of(memory("pears"), None, [commit.message]))
    found = [by_words(cache, word) for word in ("apples", "pears", "ripen", "alice")]
    assert found == [[], [number], [number], []]
    cache.index(number, None)
    assert by_words(cache, "pears") == []


def test_among_many_matches_rare_words_and_filters_still_count(cache, monkeypatch):
    monkeypatch.setattr(text, "_MAX_SCORED", 5)
    rare, aside = add(cache, "zebra"), add(cache, "common", "side")
    for _ in range(30):
        add(cache, "common")
    assert by_words(cache, "common zebra")[0] == rare
    assert by_words(cache, "common", Filters(branch="side")) == [aside]


@pytest.mark.parametrize("query", ["zebra", "zebra tiger", "zebra unheard", "common"])
def test_the_full_score_is_that_of_a_memory_with_each_word_once(cache, query):
    numbers = [add(cache, "") for _ in range(7)]
    messages = ["zebra tiger common", "tiger owl common", *["owl fox common"] * 5]
    for number, message in zip(numbers, messages, strict=True):
        cache.index(number, document_of(memory(""), None, [message]))
    terms = query_terms(query)._replace(pairs=[])
    expected = cache.words.scores(terms, ANY)[numbers[0]]
    assert cache.words.full_score(terms.words) == pytest.approx(expected)


def test_the_first_passage_is_the_distilled_text_even_after_an_edit(cache, embedder):
    number = add(cache, "")
    for core in ("river", "piano", "river"):
        cache.index(number, document_of(memory(core), None, ["rocket engine"]))
        cache.vectors.update(embedder)
        own, other = embedder.embed([core, "rocket engine"])
        assert cache.vectors.first_cosines(own, [number])[number] > 0.99
        assert cache.vectors.cosines(other, [number])[number] > 0.99


def test_reasons_and_warnings_are_searched_without_the_conversation(cache, embedder):
    reasoned, warned = add(cache, ""), add(cache, "")
    cache.index(reasoned, document_of(memory("fix"), None, [], ["The doctor is at the hospital."]))
    dropped = (Dropped(text="No piano music.", how="declined"),)
    cache.index(warned, document_of(replace(memory("fix"), dropped=dropped), None, []))
    cache.vectors.update(embedder)
    assert [by_words(cache, word) for word in ("doctor", "piano")] == [[reasoned], [warned]]
    assert by_meaning(cache, embedder, "physician")[0] == reasoned
    assert by_meaning(cache, embedder, "violin")[0] == warned


def test_a_huge_exchange_is_indexed_by_its_ends():
    prompt = "first " + "x" * 2_000_000 + " last"
    exchange = Exchange(id="e", harness="h", session="s", started_at=0, ended_at=0, prompt=prompt)
    document = document_of(memory("core"), exchange, [])
    assert document.prompt.startswith("first") and document.prompt.endswith("last")
    assert len(document.prompt) < 60_000
    assert sum(map(len, document.passages())) < 40_000


def test_scrub_leaves_no_trace(cache, embedder, graph):
    number = add(cache, "the passphrase is quokkazanzibar")
    cache.vectors.update(embedder)
    (vector,) = cache.db.execute(
        "SELECT vector FROM vectors WHERE number = ?", (number,)
    ).fetchone()
    cache.vectors.retire_graph()
    assert not cache.vectors.is_current(None)
    cache.vectors.update(embedder)

    def holders(trace):
        cache.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return {path.suffix for path in cache.folder.iterdir() if trace in path.read_bytes()}

    cache.db.execute("DELETE FROM memories WHERE number = ?", (number,))
    cache.index(number, None)
    assert (holders(b"kazanzibar"), holders(vector)) == ({".db"}, {".usearch"})
    cache.scrub()
    assert holders(b"kazanzibar") == holders(vector) == set()


def test_a_python_without_fts5_is_told_so(monkeypatch, tmp_path):
    monkeypatch.setattr("gitmem.cache.cache.SCHEMA", text.SCHEMA.replace("fts5", "absent"))
    with pytest.raises(LociError, match="without FTS5"):
        Cache(tmp_path)


@pytest.mark.parametrize("branch", ["", "main", "side", "rare"])
def test_the_graph_gives_the_exact_nearest(cache, embedder, graph, branch):
    rows = cache.db.execute("SELECT number FROM memories WHERE ? IN ('', branch)", (branch,))
    exact = cache.vectors.cosines(embedder.embed(["tiger coffee"])[0], [n for (n,) in rows])
    found = by_meaning(cache, embedder, "tiger coffee", filters=Filters(branch=branch))
    assert [exact[number] for number in found] == sorted(exact.values(), reverse=True)[:10]


def test_changes_are_seen_before_the_graph_has_them(cache, embedder, graph, model_folder):
    dropped = by_meaning(cache, embedder, "tiger")[0]
    cache.index(dropped, None)
    added = add(cache, "tiger")
    assert not cache.vectors.is_current(str(model_folder))
    cache.vectors.update(embedder)
    assert cache.vectors.is_current(str(model_folder))
    found = by_meaning(cache, embedder, "tiger")
    assert found[0] == added and dropped not in found
    assert list(cache.folder.glob("vectors-*")) == [graph]


def test_the_graph_grows_without_harm_to_its_readers(cache, embedder, graph):
    mapped = Graph.open(graph)
    added = [add(cache, f"volcano {serial}") for serial in range(20)]
    cache.vectors.update(embedder)
    (grown,) = cache.folder.glob("vectors-*")
    assert (len(mapped), len(Graph.open(grown))) == (300, 320)
    assert set(by_meaning(cache, embedder, "volcano")) <= set(added)


@pytest.mark.parametrize("damage", ["deleted", "cut", "zeroed"])
def test_a_damaged_graph_is_not_used_and_is_rebuilt(cache, embedder, graph, damage):
    before, data, status = by_meaning(cache, embedder, "piano"), graph.read_bytes(), graph.stat()
    graph.write_bytes(data[:-4000] + bytes(4000 if damage == "zeroed" else 0))
    os.utime(graph, ns=(status.st_atime_ns, status.st_mtime_ns))
    if damage == "deleted":
        graph.unlink()
    assert by_meaning(cache, embedder, "piano")[0] == before[0]
    cache.vectors.update(embedder)
    assert [len(Graph.open(path)) for path in cache.folder.glob("vectors-*")] == [300]


def test_without_usearch_every_vector_is_compared(cache, embedder, graph, monkeypatch):
    before = by_meaning(cache, embedder, "piano")
    for name in ("usearch", "usearch.index"):
        monkeypatch.setitem(sys.modules, name, None)
    assert by_meaning(cache, embedder, "piano")[0] == before[0]
    cache.vectors.update(embedder)
    assert cache.vectors.is_current(None) and not graph.exists()


def test_another_model_remakes_the_vectors(cache, embedder, graph, model_folder, tmp_path):
    from safetensors.numpy import load_file, save_file

    table = load_file(model_folder / "model.safetensors")["embeddings"]
    save_file({"embeddings": table[:, :64].copy()}, tmp_path / "model.safetensors")
    (tmp_path / "tokenizer.json").symlink_to(model_folder / "tokenizer.json")
    smaller, added = Model(str(tmp_path)).load(), add(cache, "volcano")
    assert not cache.vectors.is_current(str(tmp_path))
    cache.vectors.update(smaller)
    assert by_meaning(cache, smaller, "volcano")[0] == added
    assert not graph.exists()


def test_a_reason_is_indexed_unless_the_conversation_has_its_words():
    said = "the broker is slow"
    exchange = Exchange(id="e", harness="h", session="s", started_at=0, ended_at=0, prompt=said)
    reasons = ["The broker is slow.", "The parser chokes on emoji."]
    assert document_of(memory("core"), exchange, [], reasons).reply.strip() == reasons[1]
