import io
import json
import subprocess

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gitmem import limits
from gitmem.errors import LociError
from gitmem.share.formats import archive
from tests.support.project import Project

KEY = "ab" * 20
PIN = {"v": 1, "kind": "pin", "id": "0" * 16, "at": "2026-01-01T00:00:00Z"}
STRANGE = [
    b'{"v":2,"kind":"memory","x": 1.50}',
    b'{"v":1,"kind":"pin","id":"0000000000000000","at":"2026-01-01T00:00:00Z","new":1}',
    "a person's remark \u2028\u202e\x1b[31m".encode(),
    b"caf\xe9",
]


def remember(project, text, *options):
    return project.json("remember", text, *options)["memory"]["id"]


def notes(project):
    return project.git("ls-tree", "-r", "refs/notes/loci", check=False)


@pytest.fixture
def pair(project, tmp_path):
    """A repository with a shared and a private memory, and a clone without either."""
    project.commit("Start", {"a.py": "def load():\n    return 'settings'\n"})
    project.shared = remember(project, "Settings load once, 設定", "--at", "a.py:load", "--pin")
    project.private = remember(project, "A private doubt", "--private", "--link", project.shared)
    return project, project.clone(tmp_path / "clone", notes=False)


def test_yaml_has_the_fields_of_the_json(pair):
    project, _ = pair
    project.loci("export", "--private", "-o", str(project.root / "all.YML"))
    written = project.read("all.YML")
    assert yaml.safe_load(written) == json.loads(project.loci("export", "--private").stdout)
    assert "設定" in written and "A private doubt" in written
    assert "A private doubt" not in project.loci("export", "--format=yaml").stdout
    assert "only JSON" in project.loci("import", "-", stdin=written, status=1).stderr


def test_yaml_keeps_controls_and_text_that_looks_like_a_number():
    texts = [b"1234567890123e45", b"0123456789012389", b"no", *STRANGE]
    exported = archive.write(archive.Entry(False, KEY, text) for text in texts)
    written = archive.as_yaml(exported)
    assert yaml.safe_load(written) == json.loads(exported)
    assert written.replace("\n", "").isprintable()
    assert "'1234567890123e45'" in written and "'0123456789012389'" in written


def test_a_round_trip_is_lossless_and_idempotent(pair):
    project, clone = pair
    command = ["git", "hash-object", "-w", "--stdin"]
    content = b"".join(line + b"\n" for line in sorted(STRANGE))
    blob = subprocess.check_output(command, input=content, cwd=project.root).decode().strip()
    project.git("notes", "--ref=loci", "add", "-C", blob, "HEAD^{tree}")
    exported = project.loci("export").stdout
    assert project.private not in exported
    assert not {"\x1b", "\u202e", "\u2028"} & set(exported)

    assert clone.json("import", "-", stdin=exported)["memories"] == 1
    assert clone.loci("export").stdout == exported
    assert blob in notes(clone)
    tip = clone.git("rev-parse", "refs/notes/loci")
    reformatted = json.dumps(json.loads(exported), indent=2, sort_keys=True).replace("\n", "\r\n")
    for content in (exported, reformatted.encode("utf-8-sig"), reformatted.encode("utf-16")):
        assert clone.loci("import", "-", stdin=content).stdout == "Nothing new.\n"
    assert clone.git("rev-parse", "refs/notes/loci") == tip


def test_private_memories_stay_private(pair, tmp_path):
    project, clone = pair
    file = tmp_path / "all.json"
    assert project.json("export", "--private", "-o", str(file))["memories"] == 2
    assert file.stat().st_mode & 0o077 == 0
    assert clone.json("import", str(file))["memories"] == 2
    assert clone.json("import", str(file))["records"] == 0
    assert clone.json("show", project.private)["memory"]["local"]
    assert notes(clone) == notes(project)
    assert clone.loci("export", "--private").stdout == file.read_text()


def test_forgotten_memories_stay_forgotten(pair):
    project, clone = pair
    before = project.loci("export", "--private").stdout
    clone.loci("import", "-", stdin=before)
    project.loci("forget", project.shared, project.private)
    assert "forgotten: 2" in project.loci("import", "-", stdin=before).stderr
    after = project.loci("export", "--private").stdout
    assert clone.json("import", "-", stdin=after)["forgotten"] == 2
    for text in (after, clone.loci("export", "--private").stdout):
        assert "Settings" not in text
        assert "doubt" not in text


def test_a_malformed_file_changes_nothing(pair):
    project, clone = pair
    lines = project.loci("export", "--private").stdout.split("\n")
    lines[-3] = lines[-3].replace('"id":"', '"id":"z')
    failure = clone.loci("import", "-", stdin="\n".join(lines), status=1).stderr
    assert f"line {len(lines) - 2}: bad record" in failure
    assert "$.id" in failure
    assert json.loads(clone.loci("export", "--private").stdout)["records"] == []


def test_files_that_cannot_be_used(pair, tmp_path):
    project, _ = pair
    assert "cannot read gone.json" in project.loci("import", "gone.json", status=1).stderr
    assert "cannot write no/x.json" in project.loci("export", "-o", "no/x.json", status=1).stderr
    other = Project.create(tmp_path / "other", "--object-format=sha256")
    failure = other.loci("import", "-", stdin=project.loci("export").stdout, status=1)
    assert "64 hex digits" in failure.stderr


def test_a_large_wrong_file_is_refused_by_its_start():
    log = io.BytesIO(b'{"level": "info", "key": "a"}\n' * 200_000)
    with pytest.raises(LociError, match="f is not an export"):
        archive.load(log, "f")
    assert log.tell() == limits.MB


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_large_export_is_taken_in_any_order_up_to_the_limit(encoding, monkeypatch):
    records = [{"record": PIN, "key": KEY}] * 10_000
    text = json.dumps({"records": records, "version": 1, "format": "git-loci"}, indent=2)
    content = archive.load(io.BytesIO(text.encode(encoding)), "f")
    assert len(archive.read(content, "f", 40)) == 10_000
    monkeypatch.setattr(limits, "IMPORT_BYTES", limits.MB)
    with pytest.raises(LociError, match="larger than 1 MB"):
        archive.load(io.BytesIO(content), "f")


def file_with(entry):
    good = json.dumps({"key": KEY, "record": PIN})
    entry = entry if isinstance(entry, bytes) else json.dumps(entry).encode()
    return b'{"format":"git-loci","version":1,"records":[\n%s,\n%s\n]}' % (good.encode(), entry)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "line 1: the file is empty"),
        (b"[]", "line 1: not an export"),
        (b'{"format":"git-loci",\n"version":2}', "line 2: the version is 2"),
        (b'{"format":"git-loci","version":1,\n"records":{}}', 'line 2: "records" must be a list'),
        (file_with({})[:-3], "line 3: the file is cut short"),
        (file_with(b"{key}"), "line 3: not valid JSON"),
        (file_with(b'"caf\xe9"'), "line 3: the text is not UTF-8"),
        (file_with(b"[" * 100_000), "line 3: a value is too long, or nested too deep"),
        (file_with(7), "line 3: Expected `object`"),
        (file_with({"key": "", "record": PIN}), "line 3: the key '' is not an object id"),
        (file_with({"key": KEY}), "line 3: an entry needs exactly one"),
        (file_with({"key": KEY, "locale": True, "record": PIN}), "line 3: .* field `locale`"),
        (file_with({"key": KEY, "record": PIN | {"at": "today"}}), r"line 3: .*UTC time.*\$.at"),
        (file_with({"key": KEY, "record": PIN | {"kind": "Pin "}}), r"line 3: .*\(entry 2\)"),
        (file_with({"key": KEY, "record": PIN | {"author": "\ud800"}}), "line 3: .*surrogate"),
        (file_with({"key": KEY, "line": "a\nb"}), "line 3: a line of a note cannot"),
        (file_with({"key": KEY, "base64": "?"}), "line 3: .*base64"),
        (file_with({"key": "", "local": True, "line": "a"}), "line 3: bad local record"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named_with_its_line(content, message):
    with pytest.raises(LociError, match=f"^f: {message}"):
        archive.read(content, "f", 40)


def test_the_line_is_right_in_a_reformatted_file():
    text = json.dumps(json.loads(file_with({"key": "x"})), indent=1)
    line = text.split("\n").index('   "key": "x"')
    with pytest.raises(LociError, match=f"line {line}: the key 'x'"):
        archive.read(text.encode(), "f", 40)


@given(st.sets(st.binary().map(lambda line: line.replace(b"\n", b"").strip()).filter(bool)))
def test_any_line_comes_back(lines):
    entries = sorted(archive.Entry(False, KEY, line) for line in lines)
    assert archive.read(archive.write(entries).encode(), "f", 40) == entries
