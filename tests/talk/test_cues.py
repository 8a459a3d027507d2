import pytest

from gitmem.talk import cues


@pytest.mark.parametrize(("name", "cue"), cues.all_cues().items(), ids=list(cues.all_cues()))
def test_a_cue_matches_its_examples_and_not_their_opposites(name, cue):
    assert cue.yes and cue.no
    assert [text for text in cue.yes if not cues.has(name, text)] == []
    assert [text for text in cue.no if cues.has(name, text)] == []


def test_what_follows_a_cue_keeps_its_case():
    assert cues.after("cause", "İ waits (because Nginx drops it)") == "Nginx drops it)"
