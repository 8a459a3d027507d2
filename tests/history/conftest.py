from contextlib import closing, contextmanager

import pytest

from gitmem.config import Settings
from gitmem.git.repo import Repo
from gitmem.history.tracker import Tracker


class Asker:
    """Asks a new tracker each time, as commands do, with the repository's own cache."""

    def __init__(self, project):
        self.project = project

    @contextmanager
    def open(self):
        with (
            closing(Repo(self.project.root)) as repo,
            closing(Tracker(repo, Settings(repo), repo.common_dir / "cache")) as tracker,
        ):
            yield repo, tracker

    def history(self, path, name, nth=0):
        with self.open() as (repo, tracker):
            symbols = tracker.outline(path, repo.objects.info(f"HEAD:{path}").id)
            symbol = [s for s in symbols if s.name.endswith(name)][nth]
            return tracker.history(repo.commit_id("HEAD"), path, symbol)

    def story(self, path, name, nth=0):
        return self.tell(self.history(path, name, nth))

    def lines(self, path, first, last):
        with self.open() as (repo, tracker):
            return self.tell(tracker.history(repo.commit_id("HEAD"), path, (first, last)))

    def blame(self, path, first, last):
        with self.open() as (repo, tracker):
            origins = tracker.blame(repo.commit_id("HEAD"), path, first, last)
        return [(self.subject(origin.commit), origin.path, origin.line) for origin in origins]

    def tell(self, history):
        """Each step as `subject:change`, and `...` where the history is cut off."""
        steps = [f"{self.subject(step.commit)}:{step.change}" for step in history.steps]
        return " ".join(steps + ["..."] * history.truncated)

    def subject(self, commit):
        return self.project.git("log", "-1", "--color=never", "--format=%s", commit)


@pytest.fixture
def ask(project):
    return Asker(project)


@pytest.fixture
def ask_in():
    return Asker
