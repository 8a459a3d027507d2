import pytest

from gitmem.harnesses.reading.edits import absolute, diff_edit, patch_edits


def test_lines_that_look_like_file_headers_are_kept():
    diff = "--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,2 @@\n--- old note\n+++ counter\n keep\n"
    edit = diff_edit("/q.sql", diff + "\\ No newline at end of file\n", 1)
    assert (edit.added, edit.removed) == (("++ counter",), ("-- old note",))


@pytest.mark.parametrize("hunk", ["@@ -1 +1 @@", "@@ -0,0 +0,0 @@", "@@"])
def test_a_diff_needs_no_true_counts(hunk):
    edit = diff_edit("/a", f"--- a\r\n+++ b\r\n{hunk}\r\n-old\r\n+new\r\n", 1)
    assert (edit.added, edit.removed) == (("new",), ("old",))


def test_a_patch_script_gives_one_edit_for_each_file():
    script = """apply_patch <<'END'
*** Begin Patch
*** Add File: new.py
+*** Add File: quoted.py
*** Delete File: gone.py
*** Update File: old.py
*** Move to: ../moved.py
@@ def f():
 same
-before
+after
*** End of File
*** End Patch
END
-not part of it"""
    assert [(e.path, e.added, e.removed) for e in patch_edits("/p/src", script, 1)] == [
        ("/p/src/new.py", ("*** Add File: quoted.py",), ()),
        ("/p/moved.py", ("after",), ("before",)),
    ]


def test_paths_become_absolute(home):
    given = ["a/../b", "/c", "file:///d", "~/e", "local://plan.md", ""]
    assert [absolute("/p", path) for path in given] == ["/p/b", "/c", "/d", f"{home}/e", "", ""]
