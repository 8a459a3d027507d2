"""The sentence by which a memory matched."""


def test_the_passage_that_matched_is_shown_with_its_words_marked(project):
    project.commit("Start", {"README": "A project\n"})
    filler = " ".join(f"Step {n} of the upload went well." for n in range(40))
    reply = f"Split the upload.\n\n{filler}\n\nBy the way, the vendor caps bodies at 90 MiB. Bye."
    project.agent("Split uploads because they fail.", reply, {"up.py": "PARTS = 4\n"})
    project.commit("Split")
    project.loci("init", "--no-hooks")
    (found,) = project.json("search", "vendor cap 90 MiB")["memories"]
    passage = found["passage"]
    assert passage == "By the way, the vendor caps bodies at 90 MiB."
    assert [passage[start:end] for start, end in found["marks"]] == ["vendor", "caps", "90", "MiB"]
    assert (
        "the «vendor» «caps» bodies at «90» «MiB»."
        in project.loci("search", "vendor cap 90 MiB").stdout
    )
