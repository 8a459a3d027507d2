import pytest

from gitmem.languages.registry import languages
from tests.history.functions import LOAD, SEND, TOTAL, in_class, module
from tests.languages.samples import SAMPLES

each_language = pytest.mark.parametrize(
    "language", [each for each in languages() if each.suffixes], ids=lambda each: each.name
)


@each_language
def test_rename(project, ask, language):
    path, text = "a" + language.suffixes[0], SAMPLES[language.name].text()
    project.commit("write", {path: text})
    project.commit("rename", {path: text.replace("total", "charge")})
    assert ask.story(path, "charge") == "rename:renamed write:added"


@each_language
def test_move_to_another_file(project, ask, language):
    sample, suffix = SAMPLES[language.name], language.suffixes[0]
    project.commit("write", {"a" + suffix: sample.text(), "b" + suffix: sample.text("")})
    project.commit("move", {"a" + suffix: sample.text(""), "b" + suffix: sample.text()})
    assert ask.story("b" + suffix, "total") == "move:moved write:added"


def test_each_kind_of_change(project, ask):
    text = module(LOAD, TOTAL)
    project.commit("write", {"a.py": text})
    for subject, old, new in [
        ("edit", "* rate", "* rate + 1"),
        ("other", "utf-8", "ascii"),
        ("widen", "(items, rate)", "(items, rate, tax)"),
        ("explain", "def total", "# With tax.\ndef total"),
        ("wrap", "(items, amount)", "(\n        items,\n        amount,\n    )"),
        ("rename", "def total", "def charge"),
    ]:
        project.commit(subject, {"a.py": (text := text.replace(old, new))})
    project.git("mv", "a.py", "b.py")
    project.commit("mv")
    assert ask.story("b.py", "charge") == (
        "mv:moved rename:renamed wrap:formatted explain:documented widen:signature"
        " edit:modified write:added"
    )
    step = ask.history("b.py", "charge").steps[3]
    assert (step.path, step.name) == ("a.py", "total")
    assert (step.lead_line, step.start_line, step.end_line) == (7, 8, 11)
    assert step.blob == project.git("rev-parse", f"{step.commit}:a.py")


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("return (a + b) * c", "return a + b * c", "modified"),
        ("return a.close", "return a.close()", "modified"),
        ("return ' '.join(a)", "return ''.join(a)", "modified"),
        ("if a:\n        b()\n        c()", "if a:\n        b()\n    c()", "modified"),
        ("return (a * b) + c", "return a*b + c", "formatted"),
        ("return a('x y')", 'return a(\n        "x y",\n    )', "formatted"),
    ],
)
def test_layout_that_carries_meaning_is_not_formatting(project, ask, old, new, change):
    project.commit("write", {"a.py": f"def f(a, b, c):\n    {old}\n"})
    project.commit("edit", {"a.py": f"def f(a, b, c):\n    {new}\n"})
    assert ask.story("a.py", "f") == f"edit:{change} write:added"


@pytest.mark.parametrize("before", [TOTAL + "    log()\n", TOTAL + "\n    log()\n", "@x\n" + TOTAL])
@pytest.mark.parametrize("around", [("", ""), (LOAD, SEND)])
def test_losing_a_first_or_last_line_is_a_change(project, ask, before, around):
    project.commit("write", {"a.py": before.join(around)})
    project.commit("trim", {"a.py": TOTAL.join(around)})
    assert ask.story("a.py", "total") == "trim:modified write:added"


def test_reordering_is_no_step_but_a_new_container_is(project, ask):
    project.commit("write", {"a.py": in_class("Cart", LOAD, TOTAL, SEND)})
    project.commit("reorder", {"a.py": in_class("Cart", SEND, TOTAL, LOAD)})
    project.commit("class", {"a.py": in_class("Basket", SEND, TOTAL, LOAD)})
    assert ask.story("a.py", "total") == "class:moved write:added"


def test_file_split_with_a_rename_and_an_edit(project, ask):
    project.commit("write", {"all.py": module(LOAD, TOTAL, SEND)})
    project.git("rm", "-q", "all.py")
    priced = TOTAL.replace("total", "price").replace("* rate", "* rate + 1")
    project.commit("split", {"io.py": module(LOAD, SEND), "money.py": priced})
    assert ask.story("io.py", "send") == "split:moved write:added"
    assert ask.story("money.py", "price") == "split:renamed write:added"


def test_copy_is_new(project, ask):
    project.commit("write", {"a.py": module(TOTAL, LOAD)})
    project.commit("copy", {"a.py": module(TOTAL, TOTAL.replace("total", "again")), "b.py": TOTAL})
    assert ask.story("a.py", "again") == ask.story("b.py", "total") == "copy:added"


def test_extracted_helper_is_new_but_its_lines_are_not(project, ask):
    project.commit("write", {"a.py": TOTAL})
    caller = "def total(items, rate):\n    return helper(items, rate)\n"
    project.commit("extract", {"a.py": module(caller, LOAD, TOTAL.replace("total", "helper"))})
    assert ask.story("a.py", "helper") == "extract:added"
    assert ask.story("a.py", "total") == "extract:modified write:added"
    assert ask.blame("a.py", 12, 13) == [("write", "a.py", 2), ("write", "a.py", 3)]


def test_inlining_keeps_the_callers_past(project, ask):
    caller = "def total(items, rate):\n    return helper(items, rate)\n"
    project.commit("caller", {"a.py": caller})
    project.commit("helper", {"a.py": module(caller, TOTAL.replace("total", "helper"))})
    project.commit("inline", {"a.py": TOTAL})
    assert ask.story("a.py", "total") == "inline:modified caller:added"


def test_function_that_takes_over_a_name_keeps_its_own_past(project, ask):
    project.commit("load", {"a.py": LOAD})
    project.commit("total", {"a.py": module(LOAD, TOTAL)})
    project.commit(
        "shift", {"a.py": module(LOAD.replace("load", "read"), TOTAL.replace("total", "load"))}
    )
    assert ask.story("a.py", "load") == "shift:renamed total:added"
    assert ask.story("a.py", "read") == "shift:renamed load:added"


def test_overloads_are_told_apart(project, ask):
    one = "  int size(int count) {\n    return count * width;\n  }\n"
    two = "  int size(String text) {\n    return text.length();\n  }\n"
    project.commit("one", {"A.java": f"class A {{\n{one}}}\n"})
    project.commit("two", {"A.java": f"class A {{\n{two}{one}}}\n"})
    one, two = one.replace("int count", "long count"), two.replace("String", "Text")
    project.commit("both", {"A.java": f"class A {{\n{one}{two}}}\n"})
    assert ask.story("A.java", "size", 0) == "both:signature one:added"
    assert ask.story("A.java", "size", 1) == "both:signature two:added"


def test_same_method_in_two_classes(project, ask):
    project.commit("one", {"a.py": in_class("A", TOTAL)})
    project.commit("two", {"a.py": module(in_class("B", TOTAL), in_class("A", TOTAL))})
    assert ask.story("a.py", "A.total") == "one:added"
    assert ask.story("a.py", "B.total") == "two:added"


@pytest.mark.parametrize("path", ["a.py", "b.py"])
def test_trivial_functions_with_one_body_are_unrelated(project, ask, path):
    project.commit("write", {"a.py": module(LOAD, "def is_open():\n    return True\n")})
    project.commit(
        "swap", {"a.py": LOAD, path: module(LOAD, "def can_retry():\n    return True\n")}
    )
    assert ask.story(path, "can_retry") == "swap:added"


def test_trivial_method_does_not_pass_to_another_class(project, ask):
    close = "def close(self):\n    pass\n"
    project.commit("write", {"a.py": module(in_class("A", LOAD, close), in_class("B", SEND))})
    project.commit("swap", {"a.py": module(in_class("A", LOAD), in_class("B", SEND, close))})
    assert ask.story("a.py", "B.close") == "swap:added"


def test_small_function_renamed_in_place(project, ask):
    project.commit("write", {"a.py": "def add(a, b):\n    return a + b\n"})
    project.commit("rename", {"a.py": "def plus(a, b):\n    return a + b\n"})
    assert ask.story("a.py", "plus") == "rename:renamed write:added"


def test_history_passes_through_a_version_that_does_not_parse(project, ask):
    text = SAMPLES["c"].text()
    project.commit("write", {"a.c": text})
    project.commit(
        "break",
        {"a.c": text.replace("/* Sums. */", "/* Sums.").replace("* rate;\n}", "* 2;\n} */")},
    )
    project.commit("mend", {"a.c": text})
    assert ask.story("a.c", "total") == "mend:modified break:modified write:added"


def diverge(project, ours, theirs):
    project.commit("write", {"a.py": module(TOTAL, LOAD)})
    project.git("checkout", "-qb", "topic")
    project.commit("theirs", {"a.py": module(TOTAL, LOAD).replace(*theirs)})
    project.git("checkout", "-q", "main")
    project.commit("ours", {"a.py": module(TOTAL, LOAD).replace(*ours)})


def test_merge_that_takes_one_side_is_no_step(project, ask):
    diverge(project, ("utf-8", "ascii"), ("item.count", "item.units"))
    project.git("merge", "-qm", "merge", "topic")
    assert ask.story("a.py", "total") == "theirs:modified write:added"
    assert ask.story("a.py", "load") == "ours:modified write:added"


def test_merge_that_differs_from_both_sides_is_a_step(project, ask):
    diverge(project, ("* rate", "/ rate"), ("item.count", "item.units"))
    project.git("merge", "-qm", "merge", "topic")
    assert ask.story("a.py", "total") == "merge:modified ours:modified theirs:modified write:added"


def test_edit_merged_across_a_file_rename(project, ask):
    diverge(project, ("utf-8", "ascii"), ("item.count", "item.units"))
    project.git("mv", "a.py", "b.py")
    project.commit("mv")
    project.git("merge", "-qm", "merge", "topic")
    assert ask.story("b.py", "total") == "merge:moved mv:moved theirs:modified write:added"
