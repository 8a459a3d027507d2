import pytest

from gitmem.globs import compile_glob


@pytest.mark.parametrize(
    ("pattern", "matched", "missed"),
    [
        ("**/secrets", ["secrets/a.py", "a/b/secrets/c", "secrets"], ["nosecrets/a.py"]),
        ("a/**/b", ["a/b/c", "a/x/y/b"], ["a/xb", "x/a/b"]),
        ("hr/", ["hr/a", "x/hr/a"], ["hrs/a"]),
        ("./hr/**", ["hr/a/b"], ["x/hr/a"]),
        ("/hr", ["hr/a"], ["x/hr/a"]),
        ("*.pem", ["a.pem", "x/a.pem"], ["a.pem.md"]),
        ("", [], ["a", "a/b"]),
    ],
)
def test_what_a_glob_matches(pattern, matched, missed):
    assert list(filter(compile_glob(pattern).match, matched + missed)) == matched


@pytest.mark.parametrize("pattern", ["hr/pay", "/hr", "hr/*.py", "**/hr/pay"])
def test_anywhere_frees_a_glob_from_the_top(pattern):
    assert all(map(compile_glob(pattern, anywhere=True).match, ["hr/pay/a.py", "x/hr/pay/a.py"]))
