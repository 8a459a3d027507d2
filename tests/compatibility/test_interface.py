"""A program that was written against any release keeps working."""

from pathlib import Path

from tests.compatibility.interface import describe


def test_nothing_that_a_release_offered_is_gone(tmp_path):
    fixtures = Path(__file__).parent.glob("*/interface.txt")
    promised = {fact for fixture in fixtures for fact in fixture.read_text().splitlines()}
    assert promised
    assert sorted(promised - describe(tmp_path)) == []
