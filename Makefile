PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
DEMO := .cache/demo

.PHONY: demo test e2e lint docs vscode

demo: $(DEMO)/installed
	@$(DEMO)/bin/git-loci demo

# Many tests start the program, which is slow where Python may not write its bytecode.
test: $(INSTALLED)
	$(BIN)/python -m compileall -q gitmem
	$(BIN)/pytest -q -n auto

# Real agents against a scripted model. Needs Linux and npm; AGENTS="claude codex" picks some.
e2e: $(INSTALLED)
	$(BIN)/python -m tests.e2e.install $(AGENTS)
	tests/e2e/isolate $(BIN)/pytest -q -o 'python_files=e2e_*.py' tests/e2e

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/python -m tests.support.reference

# Packages the extension for VS Code and Cursor as dist/git-loci.vsix. Needs npm.
vscode:
	mkdir -p .cache/vscode dist
	cp hooks/vscode/* LICENSE .cache/vscode
	cd .cache/vscode && npm install --silent --no-package-lock --ignore-scripts
	cd .cache/vscode && npx --yes @vscode/vsce@3 package --allow-missing-repository \
		--out "$(CURDIR)/dist/git-loci.vsix"

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# The demo uses no embedding model and no network, so it does without their libraries.
$(DEMO)/installed: pyproject.toml
	$(PYTHON) -m venv $(DEMO)
	$(DEMO)/bin/python -c 'import tomllib; print(*tomllib.load(open("$<", "rb"))["project"]["dependencies"], sep="\n")' \
		| grep -vE '^(httpx2|huggingface|model2vec|numpy|safetensors|socksio|tokenizers|usearch)' > $@.txt
	$(DEMO)/bin/pip install --quiet --no-compile --requirement $@.txt
	$(DEMO)/bin/pip install --quiet --no-deps --editable .
	touch $@
