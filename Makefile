PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/.core
	$(BIN)/oculi predict src/oculi/example/retina.jpg --out demo-output

test: .venv/.dev
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/.dev .venv/peers/.ready
	$(BIN)/python -m benchmarks.speed $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

# Ultralytics is AGPL, so it gets an environment of its own, which borrows torch from the main one.
.venv/peers/.ready: benchmarks/speed/requirements.txt | $(BIN)/pip
	$(BIN)/python -m venv .venv/peers
	.venv/peers/bin/pip install --quiet --no-deps --requirement $<
	$(BIN)/python -c "import site; print(f'import site; site.addsitedir({site.getsitepackages()[0]!r})')" \
		> "$$(.venv/peers/bin/python -c 'import site; print(site.getsitepackages()[0])')/oculi.pth"
	touch $@
