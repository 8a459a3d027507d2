"""Random refactorings and rewrites leave every memory on its symbol, and on no other."""

import random

import pytest

WORDS = ["amber", "basalt", "cobalt", "dune", "ember", "fjord", "garnet", "heron", "indigo"]


class Program:
    """Functions in files, rendered afresh after each refactoring."""

    def __init__(self, project, dice):
        self.project, self.dice = project, dice
        self.functions, self.files = [], ["first.py", "second.py"]
        self.wrapped = False
        self.serial = 0

    def fresh(self):
        self.serial += 1
        return f"{self.dice.choice(WORDS)}_{self.serial}"

    def statement(self):
        return (self.fresh(), self.fresh(), self.fresh())

    def render(self, path):
        call = (
            "    {} = {}(\n        value,\n        '{}',\n    )\n"
            if self.wrapped
            else '    {} = {}(value, "{}")\n'
        )
        bodies = [
            f"def {f['name']}({f['arguments']}):\n" + "".join(call.format(*s) for s in f["body"])
            for f in self.functions
            if f["file"] == path
        ]
        return "\n\n".join(['"""A module."""\n', *bodies])

    def save(self, message):
        for file in self.project.root.glob("*.py"):
            file.unlink()
        self.project.commit(message, {path: self.render(path) for path in self.files})

    def add(self, by_agent=True):
        path = self.dice.choice(self.files)
        body = [self.statement() for _ in range(5)]
        function = {
            "name": self.fresh(),
            "arguments": "value",
            "body": body,
            "file": path,
            "sessions": set(),
        }
        self.functions.insert(self.dice.randint(0, len(self.functions)), function)
        if by_agent:
            self.tell(function)

    def add_by_hand(self):
        self.add(by_agent=False)

    def extend(self):
        function = self.dice.choice(self.functions)
        function["body"].append(self.statement())
        self.tell(function)

    def tell(self, function):
        why = f"Change {function['name']} because the {self.fresh()} service needs it."
        files = {function["file"]: self.render(function["file"])}
        function["sessions"].add(self.project.agent(why, files=files))

    def rename(self):
        self.dice.choice(self.functions)["name"] = self.fresh()

    def change_signature(self):
        self.dice.choice(self.functions)["arguments"] += f", {self.fresh()}=None"

    def move(self):
        self.dice.choice(self.functions)["file"] = self.dice.choice(self.files)

    def split(self):
        self.files.append(f"{self.fresh()}.py")
        self.dice.choice(self.functions)["file"] = self.files[-1]

    def rename_file(self):
        old, new = self.files.pop(0), f"{self.fresh()}.py"
        self.files.append(new)
        for function in self.functions:
            function["file"] = new if function["file"] == old else function["file"]

    def shuffle(self):
        self.dice.shuffle(self.functions)

    def reformat(self):
        self.wrapped = not self.wrapped


STEPS = ["add", "add_by_hand", "extend", "rename", "change_signature", "move", "split"]
STEPS += ["rename_file", "shuffle", "reformat"]


@pytest.mark.parametrize("seed", [*range(7), 17, 125])
def test_every_memory_stays_on_its_symbol(project, tmp_path, seed):
    dice = random.Random(seed)
    program = Program(project, dice)
    program.save("Start")
    project.loci("init", "--no-hooks")
    done = []
    for step in ["add", "add", "add", *dice.choices(STEPS, k=8)]:
        getattr(program, step)()
        program.save(step)
        project.loci("index")
        rewrite = dice.choice(["", "", "amend", "squash"]) if len(done) > 1 else ""
        if rewrite == "amend":
            project.git("commit", "-q", "--amend", "--allow-empty", "-m", "Reworded")
        elif rewrite == "squash" and project.git("rev-list", "--count", "HEAD") != "2":
            project.sh("git reset -q --soft HEAD~2 && git commit -q --allow-empty -m Squashed")
        done.append(f"{step} {rewrite}".strip())

    clone = project.clone(tmp_path / "clone")
    for repository in (project, clone):
        for function in program.functions:
            answer = repository.json(
                "context", f"{function['file']}:{function['name']}", "--limit", "20"
            )
            found = {m["session"] for m in answer["memories"] if m["match"] == "symbol"}
            assert found == function["sessions"], (
                f"{repository.root.name} {function['name']} {done}"
            )
