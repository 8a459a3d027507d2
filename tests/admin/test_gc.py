import stat
from pathlib import Path

from gitmem.database import connect


def test_gc_gives_space_back_and_packs_only_the_notes(project):
    project.agent("Wait longer, the gateway is slow.", "Done.", {"net.py": "WAIT = 60_000\n"})
    head = project.commit("Wait longer")
    project.loci("init", "--no-hooks")
    project.loci("remember", "--private", "The gateway is mine.")
    db = connect(project.root / ".git/loci/journal.db")
    db.executescript("CREATE TABLE waste AS SELECT zeroblob(2000000); DROP TABLE waste")
    db.close()
    before, tip = project.json("search", "gateway"), project.git("rev-parse", "refs/notes/loci")

    report = project.json("gc")

    def is_loose(id):
        return (project.root / ".git/objects" / id[:2] / id[2:]).exists()

    assert report["bytes_before"] - report["bytes_after"] > 1_900_000
    assert report["memories"] == 2 and project.json("search", "gateway") == before
    assert report["packed_objects"] and is_loose(head) and not is_loose(tip)
    backup = Path(report["backup"])
    assert b"The gateway is mine." in backup.read_bytes()
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert project.json("gc")["packed_objects"] == 0
    project.git("fsck")


def test_gc_in_an_empty_repository(project):
    assert "Kept 0 memories" in project.loci("gc").stdout


def test_a_plain_forget_reaches_the_backup(project):
    project.agent("Use quokkas, the gateway is slow.", "Done.", {"net.py": "WAIT = 60_000\n"})
    project.commit("Wait longer")
    project.loci("init", "--no-hooks")
    (captured,) = project.json("search", "quokkas")["memories"]
    private = project.json("remember", "--private", "Wombats are mine.")["memory"]
    project.loci("remember", "--private", "Numbats stay.")
    folder = Path(project.json("gc")["backup"]).parent

    def held():
        content = b"".join(path.read_bytes() for path in folder.iterdir())
        return [word for word in (b"quokkas", b"Wombats", b"Numbats") if word in content]

    assert len(held()) == 3
    project.loci("forget", captured["id"], private["id"])
    assert held() == [b"Numbats"]
