PYTHON ?= python3
BIN := .venv/bin

LOWEST ?= .venv/lowest
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
EVERY_CORE := --numprocesses logical --maxprocesses 8 --dist loadfile

.PHONY: demo test test-lowest constraints lint docs bench

demo: .venv/.core
	$(BIN)/oculi predict src/oculi/example/retina.jpg --out demo-output

test: .venv/.dev
	$(BIN)/pytest $(EVERY_CORE) $(ARGS)

# The tests again, with each dependency at the lowest version that pyproject.toml allows.
test-lowest: $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable ".[dev]"
	$(LOWEST)/bin/pytest $(EVERY_CORE) $(ARGS)

# Pin what pyproject.toml has gained, for every platform. ARGS=--upgrade also renews the other pins.
constraints: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make constraints" --output-file constraints.txt $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The manual, as a site that opens from disk: site/index.html.
docs: .venv/.docs
	$(BIN)/mkdocs build

bench: .venv/.dev .venv/peers/.ready
	$(BIN)/python -m benchmarks.speed $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/pip install --quiet uv

.venv/.core: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable ".[dev]"
	touch $@

.venv/.docs: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable ".[docs]"
	touch $@

# Ultralytics is AGPL, so it gets an environment of its own, which borrows torch from the main one.
.venv/peers/.ready: benchmarks/speed/requirements.txt | $(BIN)/pip
	$(BIN)/python -m venv .venv/peers
	.venv/peers/bin/pip install --quiet --no-deps --requirement $<
	$(BIN)/python -c "import site; print(f'import site; site.addsitedir({site.getsitepackages()[0]!r})')" \
		> "$$(.venv/peers/bin/python -c 'import site; print(site.getsitepackages()[0])')/oculi.pth"
	touch $@
