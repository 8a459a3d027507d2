import numpy as np
import pytest

import gitmem
from gitmem.search import search


@pytest.mark.parametrize("others", [0, 30])
def test_a_foreign_word_outweighs_familiar_ones(project, others):
    repository = gitmem.Repository(project.root)
    repository.process("Session logs are stored as plain files.", "Noted.")
    for number in range(others):
        repository.process(f"Session logs are stored for {number} days on host {number}.", "Noted.")
    assert not repository.pack("why are session logs stored as plain files?").abstained
    assert repository.pack("why are logs sharded in Cassandra?").abstained
    if others:
        assert repository.pack("why are session logs stored in Cassandra?").abstained


def test_search_says_when_nothing_fits(project):
    repository = gitmem.Repository(project.root)
    project.commit("Start")
    project.session().turn("Why does the loader fail on empty variables?").say(
        "The loader runs with nounset, so an empty variable stops it."
    ).say("Sample:\n```\nURL=postgres://db\n```\nThe loader now tolerates empty variables.")
    project.loci("init", "--no-hooks")
    assert not project.json("search", "loader empty variables")["abstained"]
    found = project.json("search", "why do we use postgres")
    assert found["abstained"] and len(found["memories"]) == 1
    assert project.loci("search", "why do we use postgres").stdout.startswith("Nothing fits")
    assert repository.pack("why do we use postgres").abstained


class Narrow:
    """A model whose cosines all lie near 1, as those of some real models do."""

    def __init__(self, model):
        self._model, self.identity, self.dimensions = model, "narrow@1", model.dimensions + 1

    def embed(self, texts):
        vectors = np.pad(self._model.embed(texts), [(0, 0), (0, 1)], constant_values=1.5)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.mark.parametrize("wrap", [lambda model: model, Narrow])
def test_nearness_is_judged_by_the_models_own_range(with_model, project, monkeypatch, wrap):
    real = search.load_embedder
    monkeypatch.setattr(search, "load_embedder", lambda settings: wrap(real(settings)))
    project.commit("Start")
    photos = "Photos from phones appear sideways, so the image is rotated before scaling."
    for note in (photos, "Invoices use Decimal for amounts.", "Mail is retried with backoff."):
        project.loci("remember", note)
    found = project.json("search", "upside pictures camera")["memories"]
    assert [memory["exchange_core"] for memory in found] == [photos]
    assert project.json("search", "which cluster hosts staging?")["memories"] == []
    assert project.json("pack", "which cluster hosts staging?")["abstained"]
