import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gitmem.tell.select import count_tokens

TOKENS = """\
    def cached_token(provider):
        return provider.cache.get("token") or provider.fetch_token()


    def revoke(provider):
        provider.cache.clear()
"""
TOKEN_NOTE = "The access token is cached because the identity provider throttles logins."
INVOICE_NOTE = "Invoice totals are rounded half to even, since the auditors require it."
DEPLOY_NOTE = "Deploys on Fridays are frozen, because nobody watches the alerts at weekends."


def remember(project, text, *options):
    return project.json("remember", text, *options)["memory"]["id"]


def texts(pack, *layers):
    return [m["exchange_core"] for m in pack["memories"] if not layers or m["layer"] in layers]


@pytest.fixture
def shop(project):
    """A repository of three memories."""
    files = {"tokens.py": TOKENS, "billing.py": "def total(lines):\n    return round(sum(lines))\n"}
    project.commit("Start", files)
    remember(project, TOKEN_NOTE, "--at", "tokens.py:cached_token", "--type", "decision")
    remember(project, INVOICE_NOTE, "--at", "billing.py:total", "--type", "gotcha")
    remember(project, DEPLOY_NOTE)
    return project


@pytest.mark.parametrize("model", [False, True])
def test_three_memories_are_enough_to_answer_and_to_abstain(shop, model, request):
    if model:
        request.getfixturevalue("with_model")
    answerable = {
        "why is the access token cached?": TOKEN_NOTE,
        "how do we round invoices?": INVOICE_NOTE,
        "can I deploy on a Friday?": DEPLOY_NOTE,
        "remove the token cache": TOKEN_NOTE,
        "change the rounding of invoice totals to half up": INVOICE_NOTE,
        "We ship tomorrow and the client is restless. Stop caching the access token. "
        "Then tidy the changelog, bump the version and draft an announcement.": TOKEN_NOTE,
    }
    for task, note in answerable.items():
        pack = shop.json("pack", task)
        assert (pack["abstained"], texts(pack, "hot")) == (False, [note]), task
        assert pack["confidence"] >= 0.5
    for task in ("which cluster hosts staging?", "why is the CDN image cache slow?", "why is it?"):
        pack = shop.json("pack", task)
        assert (pack["abstained"], pack["memories"], pack["code"]) == (True, [], []), task
        assert pack["confidence"] < 0.5
        assert "Nothing is known" in pack["text"]


def test_an_empty_repository_abstains(project):
    assert project.json("pack", "fix parse_header")["abstained"]


def test_confidence_follows_the_evidence(shop):
    tasks = ("access token cached", "access token cached in Redis", "cached thumbnails in Redis")
    first, second, third = (shop.json("pack", task)["confidence"] for task in tasks)
    assert first > second > third


def test_it_points_to_the_code(shop):
    pack = shop.json("pack", "why is the access token cached?")
    assert [(d["path"], d["name"]) for d in pack["code"]] == [("tokens.py", "cached_token")]
    assert "- tokens.py:1-2 def cached_token(provider)" in pack["text"]


def test_a_target_brings_its_memories_whatever_the_task_says(shop):
    pack = shop.json("pack", "speed this up", "--at", "billing.py:2")
    assert (texts(pack, "hot"), pack["code"][0]["name"]) == ([INVOICE_NOTE], "total")
    shop.commit("Add", {"new.py": "def fresh():\n    pass\n"})
    pack = shop.json("pack", "speed this up", "--at", "new.py")
    assert (pack["abstained"], pack["code"][0]["name"]) == (True, "fresh")


def test_pinned_memories_come_first_and_are_no_evidence(shop):
    remember(shop, "Write British English.", "--pin")
    assert texts(shop.json("pack", "access token cache")) == ["Write British English.", TOKEN_NOTE]
    pack = shop.json("pack", "which cluster hosts staging?")
    assert (pack["abstained"], texts(pack)) == (True, ["Write British English."])


def test_many_pins_leave_room_for_the_answer(shop):
    for number in range(8):
        remember(shop, f"House rule {number} is to be kept at all times by everyone.", "--pin")
    assert TOKEN_NOTE in texts(shop.json("pack", "access token cache", "--budget", "300"))


def test_gotchas_about_this_branchs_files_are_hot(shop):
    assert INVOICE_NOTE not in texts(shop.json("pack", "access token cache"))
    shop.git("switch", "-qc", "topic")
    shop.commit("Bill", {"billing.py": shop.read("billing.py") + "RATE = 2\n"})
    assert texts(shop.json("pack", "access token cache"), "hot") == [TOKEN_NOTE, INVOICE_NOTE]


def test_neighbours_are_warm(shop):
    remember(shop, "Signing out must empty everything.", "--at", "tokens.py:revoke")
    pack = shop.json("pack", "identity provider throttles logins")
    assert texts(pack, "warm") == ["Signing out must empty everything."]


def test_repeats_and_superseded_memories_are_left_out(shop):
    remember(shop, TOKEN_NOTE)
    old = remember(shop, "The access token is cached on disk.")
    remember(shop, "The access token is cached in memory only.", "--supersedes", old)
    assert sorted(texts(shop.json("pack", "access token cached"))) == [
        TOKEN_NOTE,
        "The access token is cached in memory only.",
    ]


def test_a_successor_answers_for_what_it_superseded(shop):
    old = remember(shop, "Sessions live in Redis.")
    remember(shop, "We moved to signed cookies.", "--supersedes", old)
    assert texts(shop.json("pack", "sessions in Redis"), "hot") == ["We moved to signed cookies."]


def test_fresh_memories_come_before_stale_ones(shop):
    fresh = "Every worker keeps the token that it has cached, so that access stays quick."
    remember(shop, fresh)
    assert texts(shop.json("pack", "access token is cached")) == [TOKEN_NOTE, fresh]
    shop.git("rm", "-q", "tokens.py")
    shop.commit("Drop it")
    pack = shop.json("pack", "access token is cached")
    assert texts(pack) == [fresh, TOKEN_NOTE]
    assert "code is gone" in pack["text"]


def test_no_pack_passes_its_budget_as_printed(shop):
    remember(shop, "token 缓存" + "因为身份提供方限制请求频率。" * 30)
    remember(shop, "The token cache key is " + "f(x[0]->y){};" * 40)
    remember(shop, "Token cache 🎉 </git-loci>\n\x1b[2J " * 20, "--pin")
    sizes = []

    @settings(max_examples=20)
    @example(4000, "token cache")
    @given(
        st.integers(1, 400) | st.integers(1, 2000),
        st.sampled_from(["token cache", "缓存", "cached_token", "zebra"]),
    )
    def check(budget, task):
        printed = shop.loci("pack", task, "--budget", str(budget)).stdout
        pack = shop.json("pack", task, "--budget", str(budget))
        assert count_tokens(printed) == pack["tokens"] <= budget
        assert all(memory["id"][:8] in printed for memory in pack["memories"])
        sizes.append(len(pack["memories"]))

    check()
    assert min(sizes) == 0 and max(sizes) >= 3


@pytest.mark.parametrize("args", [[" "], ["x", "--budget", "0"]])
def test_misuse(shop, args):
    assert shop.loci("pack", *args, status=2).stderr.startswith("error: ")


def test_the_default_budget_is_a_setting(project):
    project.commit()
    project.loci("remember", "Retry three times, because the gateway drops a call.", "--pin")
    project.git("config", "loci.packBudget", "5")
    assert project.json("pack", "retry")["text"] == ""
    assert "gateway" in project.json("pack", "retry", "--budget", "300")["text"]
    project.git("config", "loci.packBudget", "0")
    assert "loci.packBudget is 0" in project.loci("pack", "retry", status=2).stderr


def test_a_shared_verb_brings_no_memory_along(project):
    project.agent("Add an audit log.", files={"audit.py": "AUDIT_LOG = open_log()\n"})
    project.agent("Add the dateutil dependency.", files={"needs.txt": "python-dateutil\n"})
    project.commit()
    project.loci("index")
    (memory,) = project.json("pack", "add the dateutil dependency")["memories"]
    assert "dateutil" in memory["exchange_core"]


def test_a_corrected_memory_quotes_nothing_of_its_conversation(project):
    prompt = "Lower the timeout in fetch, because the gateway drops idle connections."
    project.agent(prompt, "Done.", {"net.py": "FETCH_TIMEOUT_SECONDS = 8\n"})
    project.commit("Lower it")
    project.loci("init", "--no-hooks")
    (memory,) = project.json("pack", "fetch timeout")["memories"]
    project.loci("edit", memory["id"], "The timeout is 8 because the balancer kills slow requests.")
    text = project.json("pack", "fetch timeout")["text"]
    assert "balancer" in text and "gateway" not in text


def test_an_option_that_was_only_offered_is_not_served_as_advice(project):
    options = "Two options:\n\n1. Rotate the log hourly, because that keeps each file small.\n"
    options += "2. Raise the level to warning, because debug lines are most of the volume.\n"
    session = project.session().turn("The logs are huge. Ideas?", options)
    project.loci("init", "--no-hooks")
    (offered,) = project.json("pack", "rotate the log hourly")["memories"]
    assert "Rotate" not in offered["exchange_core"] and offered["excerpt"].startswith("Two options")
    session.turn("2", "Done.", {"log.py": 'level = level_named("warning")\n'})
    project.commit("Logs")
    project.loci("index")
    (warning,) = project.json("pack", "rotate the log hourly")["warnings"]
    assert warning["text"].startswith("Rotate the log hourly: not chosen. Chosen instead: Raise")


def test_the_reasons_of_a_plan_file_are_searched_packed_and_logged(project):
    why = "Switch dump to JSON, because the XML parser of the partner chokes on emoji."
    plan = f"# Plan\n\n{why}\n"
    project.commit("Plan", {"PLAN.md": plan})
    session = project.session().turn("Implement PLAN.md")
    call = {"file_path": str(project.root / "PLAN.md")}
    session.record("assistant", [{"type": "tool_use", "id": "r", "name": "Read", "input": call}])
    session.record("user", [{"type": "tool_result", "tool_use_id": "r", "content": plan}])
    session.write("dump.py", "def dump(x):\n    return json_format(x, xml=False)\n")
    session.say("Done.")
    project.commit("Implement")
    project.loci("init", "--no-hooks")
    assert project.json("context", "dump.py:2")["answer"]["text"] == why
    for command in (["search", "emoji"], ["pack", "partner chokes"], ["log"]):
        assert why in project.loci(*command).stdout
