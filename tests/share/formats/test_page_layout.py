"""What a newcomer sees first in the HTML export, on a laptop and on a phone, in two browsers."""

import pytest

from tests.share.formats.browser import find_chromium, find_firefox, open_chromium, open_firefox
from tests.support.curating import remember
from tests.support.reasons import CAUSES, DROPPED, RATES, write_rates

BROWSERS = {"chromium": (find_chromium, open_chromium), "firefox": (find_firefox, open_firefox)}
LAPTOP, PHONE = (1280, 800), (360, 740)
DECISION = "Amounts are whole cents, since floats lose money"
CAUSE = "The vendor bans clients that poll faster."
POLL = "def poll(vendor):\n    sleep(VENDOR_INTERVAL)\n    return vendor.latest_prices()\n"
TESTS = "".join(f"def test_poll_{n}():\n    assert poll(Vendor({n})) == {n}\n\n" for n in range(9))


def write_history(project):
    """Leave reasons, and then rename one file and move a function out of it."""
    project.commit("Start", {f"module{n}.py": f"x = {n}\n" for n in range(60)})
    write_rates(project)
    reply = f"{CAUSE}\n\nWhy poll.py: {CAUSE}\nWhy test_poll.py: {CAUSE} Tests must not wait."
    project.agent("Poll more slowly", reply, {"poll.py": POLL, "test_poll.py": TESTS})
    project.commit("Poll more slowly")
    remember(project, DECISION, "--type=decision")
    kept, moved = RATES.split("def list_currencies")
    project.git("rm", "-q", "rates.py")
    renamed = {"money/exchange.py": kept, "money/names.py": f"def currency_names{moved}"}
    project.commit("Tidy up", renamed)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("layout")


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request, folder):
    find, open_browser = BROWSERS[request.param]
    if not find():
        pytest.skip(f"no {request.param} on PATH")
    with open_browser(folder / request.param) as opened:
        yield opened


@pytest.fixture
def visit(request, browser, folder):
    """Opens the export, which the first test makes for all, on a screen of some size."""
    file = folder / "page.html"
    if not file.exists():
        project = request.getfixturevalue("project")
        write_history(project)
        project.loci("export", "--private", "-o", str(file))

    def at(size, view=""):
        browser.resize(*size)
        browser.visit(f"{file.as_uri()}#{view}")
        assert browser.value("[innerWidth, innerHeight]") == list(size)
        return browser

    return at


def is_in_sight(page, selector):
    box = page.box(selector)
    return box["height"] > 0 and 0 <= box["top"] < page.value("innerHeight") - 40


def tile(path):
    return f'#map [data-key="{path}"]'


@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_the_page_opens_on_the_digest_which_leads_to_the_cards(visit, size):
    page = visit(size)
    told = page.texts("#digest p")
    assert told[0] == DECISION and is_in_sight(page, "#digest p")
    assert CAUSE in told and DROPPED in told[-1]
    assert "exchange.py" in page.texts("#digest code")
    page.click("#digest li:last-child .link")
    assert not is_in_sight(page, "#digest") and is_in_sight(page, "article")
    assert len(page.texts("article")) == 1


def test_the_filters_are_in_sight_on_a_laptop(visit):
    page = visit(LAPTOP)
    for selector in ("#map", '[data-key="state=warning"]', '[data-key^="room="]'):
        assert is_in_sight(page, selector), selector


def test_reasons_follow_a_renamed_file_and_a_moved_function(visit):
    page = visit(LAPTOP, "path=money")
    expected = {"exchange": ["fetch_rates", "round_rate"], "names": ["list_currencies"]}
    for name, symbols in expected.items():
        page.click(tile(f"money/{name}.py"))
        shown = sorted(page.texts("article > .reason p"))
        assert [text.rstrip(".") for text in shown] == [CAUSES[symbol] for symbol in symbols]
        assert page.texts("article > :first-child .label b") == ["Why"]
        assert f"{name}.py +1" in page.texts(".byline code")
    assert "rates.py" in page.texts("dd")


def test_a_card_says_a_sentence_once_and_names_no_tests(visit):
    page = visit(LAPTOP, "q=vendor")
    (card,) = page.texts("article")
    assert card.count(CAUSE) == 1 and "Tests must not wait" in card
    assert page.texts(".reason code") == ["poll", "test_poll.py"]


def test_on_a_phone_a_choice_shows_its_result(visit):
    page = visit(PHONE)
    page.click("#files summary")
    page.click(tile("money"))
    assert is_in_sight(page, tile("money/names.py"))
    page.click("#crumbs button")
    page.click(tile("poll.py"))
    assert is_in_sight(page, "article p") and CAUSE in page.texts("article p")[0]
    page.value("document.querySelectorAll('details').forEach((each) => each.open = true)")
    assert page.value("document.documentElement.scrollWidth") <= PHONE[0]
