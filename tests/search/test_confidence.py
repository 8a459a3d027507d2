import pytest

import gitmem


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
