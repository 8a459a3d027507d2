"""Imports and references, in every language that has a query file."""

import pytest

from gitmem.codemap.imports import Imports
from gitmem.codemap.map import CodeMap
from gitmem.languages.registry import languages
from gitmem.languages.survey import survey
from gitmem.workspace import Workspace

# Each uses `fetch` on its last line alone, and imports the given files and one foreign thing.
SAMPLES = {
    "src/main.c": (
        '#include <stdio.h>\n#include "net/get.h"\n// fetch\n#define GO() fetch("fetch")',
        {"include/net/get.h"},
    ),
    "src/main.cpp": (
        '#include <vector>\n#include "../lib/get.hpp"\nint main() { net::fetch(); }',
        {"lib/get.hpp"},
    ),
    "App/Main.cs": (
        "using System.IO;\nusing N = Shop.Net;\nclass A { void B() { Get.fetch(); } }",
        {"Net/"},
    ),
    "web/main.css": (
        '@import "base.css";\n@import url(parts/form.css);\n/* fetch */\na { animation: fetch; }',
        {"web/base.css", "web/parts/form.css"},
    ),
    "web/main.html": (
        '<link href="a.css"><script src="/lib/get.js"></script><a href="https://example.com/">\n'
        'fetch</a>\n<p class="fetch-all fetch">',
        {"web/a.css", "lib/get.js"},
    ),
    "cmd/main.go": (
        'package main\nimport (\n"errors"\nn "example.com/shop/net"\n)\nfunc main() { n.fetch() }',
        {"net/"},
    ),
    "app/org/shop/Main.java": (
        "import java.util.List;\nimport static org.shop.net.Get.all;\nclass A { int b = fetch(); }",
        {"lib/org/shop/net/Get.java"},
    ),
    "web/main.js": (
        'import fs from "fs";\nconst a = require("./net");\nimport("../get.js");\na.fetch("fetch")',
        {"web/net/index.js", "get.js"},
    ),
    "app/org/shop/Main.kt": (
        "import kotlin.math.max\nimport org.shop.net.all\nfun main() { fetch() }",
        {"lib/org/shop/net/"},
    ),
    "docs/guide.md": (
        "# A\n\n[a](../net.md#top) [b](https://example.com/c.md) fetch\n\nCall `fetch()`.",
        {"net.md"},
    ),
    "public/main.php": (
        "<?php\nuse App\\Net\\{Get, Put as P};\nuse Psr\\Log;\n"
        "require __DIR__ . '/boot.php';\nfetch();",
        {"src/Net/Get.php", "src/Net/Put.php", "public/boot.php"},
    ),
    "shop/main.py": (
        "import json\nfrom . import a\nfrom .b import *\nfrom shop.net import c as d\nd.fetch()",
        {"shop/a.py", "shop/b.py", "shop/net/__init__.py"},
    ),
    "bin/main.rb": (
        'require "set"\nrequire "shop/net"\nrequire_relative "boot"\nsend(:fetch)',
        {"lib/shop/net.rb", "bin/boot.rb"},
    ),
    "app/src/main.rs": (
        "use std::io;\nmod a;\nuse crate::{b::C, d};\nuse shop_net::E;\nfn main() { a::fetch() }",
        {"app/src/a.rs", "app/src/b/mod.rs", "app/src/d.rs", "shop-net/src/lib.rs"},
    ),
    "bin/main.sh": (
        'source /etc/profile\n. "$(dirname "$0")/net.sh"\n# fetch\nfetch all',
        {"bin/net.sh"},
    ),
    "Sources/App/main.swift": ("import Foundation\nimport Net\nfetch()", {"Sources/Net/"}),
    "web/main.ts": (
        'import React from "react";\nexport * from "./get.js";\nimport "@shop/ui";\nlet a: fetch;',
        {"web/get.ts", "ui/src/index.ts"},
    ),
    "src/pages/main.tsx": (
        'import { A } from "@/net/get";\nconst b = <A c={fetch} />;',
        {"src/net/get.ts"},
    ),
}
DECOYS = ("errors/a.go", "shop/__init__.py", "shop/json.py", "web/fs.js", "web/react.ts")


def test_every_language_has_a_sample():
    suffixes = {"." + path.rpartition(".")[2] for path in SAMPLES}
    assert [x.name for x in languages() if x.suffixes and suffixes.isdisjoint(x.suffixes)] == []


@pytest.mark.parametrize("path", SAMPLES)
def test_references_are_names_in_code(path):
    text = SAMPLES[path][0]
    found = survey(path, text.encode())
    assert found.references["fetch"] == [text.count("\n") + 1]
    assert survey(path, b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()) == found


@pytest.mark.parametrize("path", SAMPLES)
def test_imports_lead_to_the_repositorys_own_files(project, path):
    text, targets = SAMPLES[path]
    suffix = path.rpartition(".")[2]
    for target in (*targets, *DECOYS):
        project.write(f"{target}any.{suffix}" if target.endswith("/") else target, "\n")
    project.write("go.mod", "module example.com/shop\n")
    project.write("ui/package.json", '{"name": "@shop/ui"}')
    project.write(path, text)
    with Workspace(project.root) as workspace:
        assert Imports(CodeMap(workspace)).targets[path] == {t.rstrip("/") for t in targets}


def test_a_definition_is_no_reference_but_recursion_is():
    assert survey("a.py", b"@f.setter\ndef f():\n    f()\n").references["f"] == [1, 3]
    found = survey("a.cpp", b"void Stack::push() {}\n").references
    assert "Stack" in found and "push" not in found
