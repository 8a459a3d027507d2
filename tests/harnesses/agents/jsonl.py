from tests.harnesses.specimens import Specimen


class FeedSpecimen(Specimen):
    """A written sample."""

    name = harness_name = "jsonl"
    path = ".local/share/git-loci/sessions/{}.jsonl"

    def forked(self):
        return [record | {"session": "b"} for record in self.records]
