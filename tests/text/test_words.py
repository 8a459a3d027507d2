import pytest

from gitmem.text.words import dotted, name_terms, query_terms, slug, spelling, terms, words_of


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("parseHTTPHeader", ["parse", "HTTP", "Header"]),
        ("retryURLs", ["retry", "URLs"]),
        ("MAX_RETRY-count", ["MAX", "RETRY", "count"]),
        ("caféMenu", ["café", "Menu"]),
    ],
)
def test_a_name_has_the_same_words_in_code_and_in_prose(name, words):
    assert words_of(name) == words
    assert terms(name) == terms(" ".join(words))
    assert spelling(name) == spelling(" ".join(words))
    if name.isascii():
        assert name_terms(f"x = {name}(1)") == terms(name)


def test_terms_are_the_stems_of_uncommon_words():
    assert terms("Please keep caching the retries") == terms("cached retry") == {"cach", "retri"}
    assert terms("committed") == terms("commit")
    assert terms("请把缓存清除") == {"缓存", "存清", "清除"}


def test_a_query_of_stop_words_alone_keeps_them():
    assert query_terms("why the cache").words == ["cache"]
    assert query_terms("why not").words == ["why", "not"]


def test_qualified_names_and_room_keys():
    assert {dotted(name) for name in ("Cache::get()", "Cache->get", "Cache#get")} == {"Cache.get"}
    assert slug(" Große_Straße! ") == "große-straße"
