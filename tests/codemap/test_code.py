import json

import pytest

from gitmem.codemap import map as code_map
from gitmem.database import connect
from gitmem.languages import survey as surveying

USERS = '''\
class Users:
    def get_user(self, id):
        """Look an account up in the directory."""
        return id


def connect():
    return Users()
'''
FILES = {
    "shop/db/users.py": USERS,
    "shop/web/views.py": (
        "from shop.db.users import connect\n\n\ndef page():\n    connect().get_user(1)\n"
    ),
    "tests/test_users.py": "def get_user():\n    pass\n\n\nget_user()  # get_user\n",
    "README.md": "# Shop\n\nCall `get_user`.\n",
    "setup.cfg": "[metadata]\n",
}


@pytest.fixture
def shop(project):
    project.commit(files=FILES)
    return project


def code(project, *args, **options):
    return json.loads(project.loci("code", args[0], "--json", "--", *args[1:], **options).stdout)


def places(project, query):
    return [f"{d['path']}:{d['name']}" for d in code(project, "find", query)["definitions"]]


def test_find_gives_signature_and_lines_with_source_first(shop):
    first, second = code(shop, "find", "get_user")["definitions"]
    assert first == {
        "path": "shop/db/users.py",
        "name": "Users.get_user",
        "kind": "method",
        "signature": "def get_user(self, id)",
        "start_line": 2,
        "end_line": 4,
        "role": "source",
    }
    assert second["role"] == "test"
    assert "shop/db/users.py:2-4" in shop.loci("code", "find", "get_user").stdout


@pytest.mark.parametrize(
    "query", ["getUser", "get user", "Users::get_user()", "Users#getUser", "looking up accounts"]
)
def test_find_takes_any_spelling_or_words(shop, query):
    assert places(shop, query)[0] == "shop/db/users.py:Users.get_user"


@pytest.mark.parametrize("query", ['"', "a-b* NEAR(", "'; --", "用户", "\udcff", "."])
def test_any_text_is_a_query(shop, query):
    assert places(shop, query) == []
    if query != ".":
        assert code(shop, "usages", query)["total"] == 0


def test_find_matches_words_in_bodies_but_prefers_names(project):
    text = "class Till:\n    def pay(self):\n        raise Error('insufficient funds')\n"
    project.commit("Start", {"a.py": text + "\ndef funds():\n    pass\n"})
    assert places(project, "Insufficient funds")[0] == "a.py:Till.pay"
    assert places(project, "the funds") == ["a.py:funds", "a.py:Till.pay"]


def test_find_matches_meaning(project, with_model):
    names = ("bake_bread", "draw_circle", "delete_picture", "parse_date", "send_mail")
    project.commit("Start", {"a.py": "".join(f"def {name}():\n    pass\n" for name in names)})
    assert places(project, "remove photo") == ["a.py:delete_picture"]
    project.write("a.py", "def bake_bread():\n    pass\n")
    assert places(project, "remove photo") == []


def test_find_prefers_what_is_much_used_and_what_changed_lately(project):
    project.commit("Start", {f"{n}.py": f"def load_{n * 3}():\n    pass\n" for n in "bcd"})
    assert places(project, "load it")[0] == "b.py:load_bbb"
    project.commit("Touch", {"c.py": "\ndef load_ccc():\n    pass\n"})
    assert places(project, "load it")[0] == "c.py:load_ccc"
    project.commit("Use", {f"user{n}.py": "load_ddd()\n" for n in range(3)})
    assert places(project, "load it")[0] == "d.py:load_ddd"


def test_a_css_class_is_found_with_its_uses_in_html(project):
    page = '<div id="menu" class="wide nav-bar">\n</div>\n'
    project.commit("Start", {"a.css": ".nav-bar {\n  top: 0;\n}\n", "a.html": page})
    for name in (".nav-bar", "nav-bar", "a.css:.nav-bar"):
        assert places(project, name) == ["a.css:.nav-bar"]
    assert places(project, "#menu") == ["a.html:menu"]
    (usage,) = code(project, "usages", ".nav-bar")["usages"]
    assert (usage["path"], usage["symbol"]) == ("a.html", "menu")
    assert project.json("context", "a.css:.nav-bar")["symbol"]["end_line"] == 3


def test_usages_say_that_they_match_by_name(shop):
    found = code(shop, "usages", "Users.getUser")
    assert [(u["path"], u["line"], u["symbol"]) for u in found["usages"]] == [
        ("shop/web/views.py", 5, "page"),
        ("tests/test_users.py", 5, ""),
        ("README.md", 3, "Shop"),
    ]
    text = shop.loci("code", "usages", "get_user", "--limit", "1").stdout
    assert "1 of 3 lines, matched by name" in text


def test_a_file_before_a_name_picks_its_definition(shop):
    for target in ("shop/db/users.py:get_user", "db/users.py:Users::get_user", "db/users.py:4"):
        for verb in ("find", "usages"):
            found = code(shop, verb, target, cwd="shop")
            assert [d["path"] for d in found["definitions"]] == ["shop/db/users.py"]
        assert (found["name"], found["total"]) == ("get_user", 3)
    assert "no symbol at" in shop.loci("code", "find", "shop/db/users.py:page", status=1).stderr
    assert [place.partition(":")[2] for place in places(shop, "shop/db/users.py")] == [
        "Users",
        "Users.get_user",
        "connect",
    ]
    assert shop.loci("code", "usages", "page").stdout.endswith("No line of code uses this name.\n")


def test_overview_names_subsystems_and_what_joins_them(shop):
    parts = {part["path"]: part for part in code(shop, "overview")["subsystems"]}
    assert parts["shop/db"]["symbols"] == ["connect"]
    assert parts["shop/web"]["imports"] == ["shop/db"]
    assert sum(part["files"] for part in parts.values()) == len(FILES)
    assert code(shop, "overview", "db", cwd="shop")["files"] == 1
    assert "./  13 lines of source · 5 files" in shop.loci("code", "overview", "--limit=1").stdout
    assert "no files under" in shop.loci("code", "overview", "nowhere", status=1).stderr


def test_uncommitted_edits_are_seen_and_only_they_are_parsed(shop, monkeypatch):
    places(shop, "connect")
    parsed, survey = [], surveying.survey
    monkeypatch.setattr(surveying, "survey", lambda *args: parsed.append(args[0]) or survey(*args))
    shop.write("shop/db/users.py", USERS.replace("connect", "dial"))
    shop.write("new.py", "def dial(): pass\n")
    shop.sh(
        "rm tests/test_users.py; echo out >.gitignore; mkdir out; cp new.py out; ln -s new.py l.py"
    )
    assert places(shop, "dial") == ["new.py:dial", "shop/db/users.py:dial"]
    assert len(places(shop, "get_user")) == 1
    shop.commit()
    shop.git("checkout", "-q", "HEAD~")
    assert places(shop, "connect") == ["shop/db/users.py:connect"]
    assert sorted(parsed) == ["new.py", "shop/db/users.py"]


def test_old_versions_do_not_pile_up(shop, monkeypatch):
    monkeypatch.setattr(code_map, "_MIN_SPARE_VERSIONS", 1)
    for number in range(12):
        shop.write("new.py", f"def step{number}(): pass\n")
        assert places(shop, f"step{number}") == [f"new.py:step{number}"]
    db = connect(shop.root / ".git/loci/cache/map.db")
    assert db.execute("SELECT count(*) FROM words('step*')").fetchone()[0] <= 6
    db.close()


@pytest.mark.parametrize("kept", [0, 4096])
def test_a_damaged_map_heals(shop, kept):
    expected = places(shop, "connect")
    file = shop.root / ".git/loci/cache/map.db"
    file.write_bytes(file.read_bytes()[:kept].ljust(file.stat().st_size, b"x"))
    assert places(shop, "connect") == expected


def test_other_commands_build_no_map(shop):
    shop.loci("context", "shop/db/users.py:2")
    shop.loci("search", "users")
    assert not (shop.root / ".git/loci/cache/map.db").exists()


def test_empty_and_bare_repositories(project, tmp_path):
    assert code(project, "overview")["files"] == 0
    project.commit(files=FILES)
    bare = project.clone(tmp_path / "bare.git", "--bare", notes=False)
    assert code(bare, "usages", "connect")["total"] == 2


def test_roles_come_from_settings_attributes_marks_and_paths(project):
    roles = {
        "a.py": "source",
        "a_test.py": "test",
        "latest/contest.py": "source",
        "api_pb2.py": "generated",
        "marked.py": "generated",
        "made/a.py": "generated",
        "dist/a.py": "source",
        "guide/a.py": "docs",
        "x/checks/a.py": "test",
        "tests/tool.py": "source",
        "vendor/ours/a.py": "source",
    }
    for path in (*roles, "vendor/a.py", "copied/a.py", "old/a.py"):
        project.write(path, "def f(): pass\n")
    project.write("marked.py", "# Code generated by a tool. DO NOT EDIT.\ndef f(): pass\n")
    project.write(
        ".gitattributes",
        """\
        made/** linguist-generated
        dist/** -linguist-generated
        guide/** linguist-documentation
        copied/** linguist-vendored=true
        vendor/ours/** linguist-vendored=false
        """,
    )
    project.git("config", "loci.codeExclude", "/old")
    project.git("config", "--add", "loci.codeRole", "test:checks/")
    project.git("config", "--add", "loci.codeRole", "source:tests/t*.py")
    assert {d["path"]: d["role"] for d in code(project, "usages", "f")["definitions"]} == roles

    project.git("config", "--add", "loci.codeRole", "tests")
    assert "must be ROLE:PATTERN" in project.loci("code", "overview", status=1).stderr


def test_a_match_by_meaning_alone_says_so(project, with_model):
    names = ("bake_bread", "draw_circle", "delete_picture", "parse_date", "send_mail")
    project.commit("Start", {"a.py": "".join(f"def {name}():\n    pass\n" for name in names)})
    assert code(project, "find", "remove photo")["matched_by"] == "meaning"
    assert "nearest in meaning" in project.loci("code", "find", "remove photo").stdout
    assert code(project, "find", "remove picture")["matched_by"] == "words"


def test_a_line_of_a_missing_file_is_not_taken_for_words(shop):
    assert "no file db/user.py" in shop.loci("code", "find", "db/user.py:2", status=1).stderr


def test_an_id_names_its_element_and_its_rule(project):
    page = '<main id="page">\n<div id="menu">\n</div>\n<label for="menu">\n</main>\n'
    project.commit("Start", {"a.css": "#menu {\n  top: 0;\n}\n#menu a {\n}\n", "a.html": page})
    assert places(project, "#menu") == ["a.css:#menu", "a.html:page.menu"]
    used = code(project, "usages", "#menu")
    assert len(used["definitions"]) == 2
    assert {(use["path"], use["line"]) for use in used["usages"]} == {("a.css", 4), ("a.html", 4)}
    assert project.json("context", "a.html:#menu")["symbol"]["start_line"] == 2
