import pytest

from gitmem.redact import Redactor

redactor = Redactor(roots=["/home/alice/src/shop", "/home/alice/src/shop/.trees/fix", "/big/a b/c"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("see /home/alice/src/shop/cart/tax.py:12.", "see cart/tax.py:12."),
        ("`/home/alice/src/shop/.trees/fix/a.py`", "`a.py`"),
        ("cd /home/alice/src/shop && make", "cd . && make"),
        ("<out>/home/alice/src/shop</out>", "<out>.</out>"),
        ("看/home/bob/a.py", "看~/a.py"),
        ("\x1b[31m/home/bob/a.py", "\x1b[31m~/a.py"),
        ("/big/a b/c/d.py", "d.py"),
        ("/home/alice/src/shop-old/a.py", "~/.../a.py"),
        ("/Users/bob/clients/acme/main.go:3", "~/.../main.go:3"),
        ("in /Users/bob.", "in ~."),
        ("/Users/bob/.config/git/ignore", "~/.config/git/ignore"),
        ("/root/notes.md", "~/notes.md"),
        ("~bob/notes.md", "~/notes.md"),
        ("/mnt/c/Users/bob/notes.md", "~/notes.md"),
        ("PATH=/home/bob/bin:/opt/acme/tools/bin", "PATH=~/bin:.../bin"),
        ("failed\\n/home/bob/a.py", "failed\\n~/a.py"),
        ("file:///Users/bob/a.py", "file://~/a.py"),
        ("cc -I/home/bob/include", "cc -I~/include"),
        (r"C:\Users\Test User\src\a.cs", "~/.../a.cs"),
        (r"C:\\Users\\bob\\a.cs", "~/a.cs"),
        ("C:/Users/bob/a.cs", "~/a.cs"),
        (r"D:\builds\acme\a.cs", ".../a.cs"),
        (r"\\files\share\a.cs", ".../a.cs"),
        ("/var/folders/x1/y2/T/out.log", ".../out.log"),
        ("/disk2/acme/src/a.py", ".../a.py"),
        (
            "/Users/bob/.claude/projects/-Users-bob-src-x/1.jsonl",
            "~/.claude/projects/<project>/1.jsonl",
        ),
        ("in /dev/shm/bob/x/plan.md or /proc/12/cwd/bob/x", "in .../plan.md or .../x"),
        ("in -home-bob-src-x and C--Users-bob-x", "in <project> and <project>"),
    ],
)
def test_paths_are_reduced(text, expected):
    assert redactor.text(text) == expected
    assert redactor.secrets(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "GET /api/v1/users and /users/42/posts, then /home",
        "/static/js/app.js",
        "https://example.invalid/home/alice/src/shop/a.py",
        "run /review or /plugin:fix now",
        "#!/usr/bin/env sh 2>/dev/null PATH=/usr/bin:/bin",
        "/dev/disk/by-id/x, /dev/shm and /proc/self/status",
        "src/home/page.tsx and/or ../tmp/x ./var/a/b.py",
        "$HOME/tmp/x ${ROOT}/var/a",
        "--home-dir and my-home-page-title",
        "</div> a / b // c",
        'fmt.Printf("a:\\n")',
    ],
)
def test_other_slashes_survive(text):
    assert redactor.text(text) == text


def test_a_home_in_an_unusual_place_is_this_machines(monkeypatch):
    monkeypatch.setenv("HOME", "/people/bob")
    assert Redactor().text("see /people/bob/clients/x or /people/bob") == "see .../x or ..."


def test_a_path_written_from_the_top_of_the_repository_survives(tmp_path):
    (tmp_path / "cmd").mkdir()
    assert Redactor(roots=[str(tmp_path)]).text("/cmd/cli/main.go") == "/cmd/cli/main.go"
