"""The HTML export, in Chromium."""

import json

import pytest

from tests.share.formats.browser import find_chromium, open_chromium
from tests.support.curating import remember
from tests.support.reasons import CAUSES, DROPPED, write_rates

pytestmark = pytest.mark.skipif(not find_chromium(), reason="no chromium on PATH")

MARKUP = "</script><!-- <img src=x.png onerror=\"document.title='ran'\"> **bold** [a](b) $data &lt;"
ODD_FILE = "src/<b>odd.py"
MANY_FILES = [f"lib/part{number % 3}/module{number}.py" for number in range(70)]
FILLERS = 90
CAPTURED = FILLERS + 2
ALL = CAPTURED + 7


def write_every_kind(project):
    """Write a memory of each kind and state, and enough others to fill several pages."""
    files = dict.fromkeys(["src/net.py", ODD_FILE, *MANY_FILES], "x = 1\n")
    commit = project.commit("Start", files)
    write_rates(project)
    remember(project, MARKUP, "--at", ODD_FILE, "--type=gotcha")
    old = remember(project, "Wait one second", "--at=src/net.py", "--type=decision")
    teammate = project.clone(project.root.parent / "teammate")
    remember(project, "Wait two seconds", "--type=decision", "--supersedes", old)
    remember(teammate, "Wait five seconds", "--type=decision", "--supersedes", old)
    project.loci("import", "-", stdin=teammate.loci("export").stdout)
    remember(project, "Release\n\n1. Tag it\n2. Push it", "--type=runbook", "--pin")
    remember(project, "Don’t use the “fast path” in the café", "--private")
    project.loci("prune", remember(project, "The old mirror is slow"), "--apply")

    def entry(number, **fields):
        record = {
            "v": 1,
            "kind": "memory",
            "id": f"add{number:013x}",
            "type": "exchange",
            "exchange_core": f"Filler {number}",
            "files_touched": [MANY_FILES[number % len(MANY_FILES)]],
            "rooms": [{"room_type": "concept", "room_key": f"r{number % 12}", "room_label": "R"}],
            "created_at": f"2025-12-{1 + number % 3:02}T09:00:00Z",
        }
        return {"key": commit, "record": record | fields}

    entries = [
        *map(entry, range(FILLERS)),
        entry(100, exchange_core="From the future", created_at="2999-01-01T00:00:00Z"),
        entry(101, exchange_core="Only proposed", type="decision", proposed=True),
    ]
    archive = {"format": "git-loci", "version": 1, "records": entries}
    project.loci("import", "-", stdin=json.dumps(archive))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("page")


@pytest.fixture(scope="module")
def browser(folder):
    with open_chromium(folder / "profile") as opened:
        yield opened


@pytest.fixture
def url(request, folder):
    """The address of the export, which the first test makes for all."""
    file = folder / "page.html"
    if not file.exists():
        project = request.getfixturevalue("project")
        write_every_kind(project)
        project.loci("export", "--private", "-o", str(file))
    return file.as_uri()


@pytest.fixture
def page(browser, url):
    browser.resize(1400, 950)
    browser.visit(url)
    yield browser
    assert browser.events_of("Runtime.exceptionThrown") + browser.events_of("Log.entryAdded") == []
    requests = browser.events_of("Network.requestWillBeSent")
    assert [request["request"]["url"] for request in requests] == [url]


def search(page, text):
    page.type_into("#search", text)
    return page.texts(".core")


def chip(key):
    return f'#facets [data-key="{key}"]'


def focused(page):
    return page.value("document.activeElement.dataset.key ?? document.activeElement.id")


def test_text_stays_text(page):
    assert search(page, "<IMG [a](") == [MARKUP]
    assert page.texts(".core mark") == ["<img", "[a]("]
    assert ODD_FILE in page.texts("dd")
    page.click("dd .link")
    assert "<b>odd.py" in page.texts("#map button")
    assert MARKUP in page.texts("#digest p")
    assert page.texts("img, dd b, #map b, #filters b") == []
    assert page.value("document.title") == "Memories of project"


def test_each_kind_and_state_is_marked_and_can_be_chosen(page):
    waits = {"Wait two seconds", "Wait five seconds"}
    private, archived = "Don’t use the “fast path” in the café", "The old mirror is slow"
    expected = {
        "type=decision": {*waits, "Wait one second"},
        "type=gotcha": {MARKUP},
        "type=runbook": {"Release"},
        "type=note": {private, archived},
        "state=pinned": {"Release"},
        "state=superseded": {"Wait one second"},
        "state=conflict": waits,
        "state=archived": {archived},
        "state=local": {private},
    }
    for key, texts in expected.items():
        page.click(chip(key))
        assert set(page.texts(".core")) == texts
        assert page.texts(".byline b").count(key.partition("=")[2]) == len(texts)
        page.click(chip(key))
    page.click(chip("type=exchange"))
    assert page.texts("#count") == [f"{CAPTURED} of {ALL} memories"]
    assert search(page, "proposed") == []


def test_reasons_and_warnings_are_shown_and_found(page):
    assert len(search(page, "rates.py ledger")) == 1
    assert page.texts("article > .reason code")[0] == "round_rate"
    assert page.texts("article > .reason mark") == ["ledger"]
    reasons = " ".join(page.texts(".reason p"))
    assert all(cause in reasons for cause in CAUSES.values())
    assert len(page.texts("details .reason")) == 1
    assert page.texts(".reason p b") == []

    page.click("#filters .link")
    page.click(chip("state=warning"))
    assert page.texts(".warning b") == ["Tried, and failed"]
    assert DROPPED in page.texts(".warning p")[0]


def test_an_undated_memory_does_not_stretch_the_timeline(page):
    assert page.texts("#axis span")[0].startswith("2025")
    assert search(page, "future") == ["From the future"]
    assert "undated" in page.texts(".byline span")


def test_search_finds_what_is_shown_however_it_is_typed(page):
    for typed in ("don't", "don’t", "“fast path”", '"FAST  path', "‘fast’", "cafe\u0301"):
        assert len(search(page, typed)) == 1, typed
        assert page.texts(".core mark"), typed
    assert search(page, "“path fast”") == []
    assert search(page, "change") == []
    assert page.texts("#memories") == ["No memory matches."]
    assert not any("Filler" in text for text in search(page, "add"))  # As their ids begin.
    assert search(page, f"add{7:013x}") == ["Filler 7"]


def test_back_and_forward_step_through_the_choices(page):
    page.type_into("#search", "w")
    page.call("Input.insertText", text="ait")
    page.click(chip("state=conflict"))
    assert page.value("location.hash") == "#q=wait&state=conflict"
    page.click("#filters .link")
    assert page.texts("#count") == [f"{ALL} memories"]

    def view():
        return page.value("search.value"), page.texts("#filters .chip"), len(page.texts(".core"))

    views = [("", [], 40), ("wait", [], 3), ("wait", ["conflict✕"], 2), ("", [], 40)]
    for expected in views[-2::-1]:
        page.go(-1)
        assert view() == expected
    for expected in views[1:]:
        page.go(1)
        assert view() == expected


def test_back_returns_to_the_place_in_the_list(page):
    page.click("#more")
    page.click("article:nth-of-type(60) summary")
    page.focus("article:nth-of-type(60) dd .link")
    top = page.value("scrollY")
    page.press("Enter")
    assert page.value("scrollY") < top
    page.go(-1)
    assert (len(page.texts("article")), page.value("scrollY")) == (80, top)
    assert len(page.texts("article [open]")) == 1


def test_an_address_opens_its_view(page, url):
    page.visit(f"{url}#path=src&state=superseded")
    assert page.texts(".core") == ["Wait one second"]
    page.click("summary[data-key]")
    page.click("dd .link")
    page.click("dd .link")
    assert page.texts("#filters .chip") == ["superseded✕", "src/net.py✕"]


def test_a_link_leads_to_the_other_memory(page):
    page.click(chip("state=superseded"))
    page.click("summary[data-key]")
    page.click("dd:has(.link + .link) .link")
    assert page.texts(".core") in (["Wait two seconds"], ["Wait five seconds"])


def test_resizing_and_more_rooms_leave_the_list_alone(page):
    page.click("#more")
    page.click("summary[data-key]")
    rooms = len(page.texts("#facets .chip"))
    page.click("#facets .link")
    assert len(page.texts("#facets .chip")) > rooms
    assert focused(page).startswith("room=")
    page.resize(700, 950)
    assert (len(page.texts("article")), len(page.texts("article [open]"))) == (80, 1)


def test_the_keyboard_keeps_its_place(page):
    page.press("/")
    assert (focused(page), page.value("search.value")) == ("search", "")
    for _ in range(3):
        page.press("Tab")
    page.press("Home")
    page.press("Enter")
    assert page.texts("#filters .chip") == [f"{focused(page)}✕"]
    page.press("Tab")
    assert page.value("document.activeElement.tagName") == "SUMMARY"

    for key in ("room=r0", "lib"):
        page.focus(f'aside [data-key="{key}"]')
        page.press("Enter")
        assert focused(page) == key
    page.focus("#filters .link")
    page.press("Enter")
    assert (focused(page), page.texts("#filters button")) == ("results", [])
    page.click("#skip")
    for _ in range(len(page.texts("#digest .link")) + 1):
        page.press("Tab")
    assert focused(page) == "order"
    page.press("Tab")
    page.press("Enter")
    assert len(page.texts("article [open]")) == 1


def test_every_file_has_a_name_and_a_tab_stop_in_its_folder(page):
    tiles = "[...document.querySelectorAll('#map button')]"
    reached, waiting = set(), [""]
    while waiting:
        page.value(f"location.hash = {f'path={waiting.pop()}'!r}")
        for path, name, tab in page.value(
            f"{tiles}.map(tile => [tile.dataset.key, tile.firstChild.data, tile.tabIndex])"
        ):
            assert tab == 0
            assert f"{path}/".endswith(f"{name.rstrip('/')}/")
            if path not in reached and name.endswith("/"):
                waiting.append(path)
            reached.add(path)
    assert reached >= {*MANY_FILES, ODD_FILE, "src/net.py", "rates.py"}


def test_search_takes_a_question_or_a_date(page):
    for typed in ("mirrors?", "why is the mirror slow?", "mirroring,"):
        assert search(page, typed) == ["The old mirror is slow"], typed
    for typed in ("2025-12-02", "2025/12/2"):
        assert set(search(page, typed)) == {f"Filler {n}" for n in range(1, FILLERS, 3)}


def test_the_oldest_can_come_first(page):
    page.value("order.value = 'oldest', order.dispatchEvent(new Event('change'))")
    dates = page.texts(".byline > span:first-of-type")
    assert dates == sorted(dates) and {dates[0], dates[-1]} == {"2025-12-01", "2025-12-02"}


def test_a_click_anywhere_opens_a_card_unless_it_selects_text(page):
    page.click(".core")
    assert len(page.texts("article [open]")) == 1
    page.value("getSelection().selectAllChildren(document.querySelector('.core'))")
    page.click(".core")
    assert len(page.texts("article [open]")) == 1


def test_a_second_click_on_a_file_removes_the_filter(page, url):
    page.visit(f"{url}#path=src/net.py")
    page.click('#map [data-key="src/net.py"]')
    assert page.texts("#count") == [f"{ALL} memories"]


def test_the_theme_switches(page):
    background = "getComputedStyle(document.body).backgroundColor"
    before = page.value(background)
    page.click("#theme")
    assert page.value(background) != before


def test_a_repository_with_no_memories(browser, project, tmp_path):
    project.loci("export", "-o", str(tmp_path / "empty.html"))
    browser.visit((tmp_path / "empty.html").as_uri())
    assert browser.events_of("Runtime.exceptionThrown") == []
    assert browser.texts("#memories") == ["There are no memories yet."]


def test_in_the_demo_only_what_moved_counts_for_the_new_file(browser, project, tmp_path):
    project.loci("demo", "--keep", str(tmp_path / "demo"))
    project.sh(f"cd {tmp_path}/demo/payments && git loci export -o ../page.html")
    browser.visit((tmp_path / "demo/page.html").as_uri() + "#path=backoff.py")
    reasons = browser.texts("article > .reason:first-child p")
    assert len(browser.texts("article")) == 2 and "200 workers" in reasons[0]
