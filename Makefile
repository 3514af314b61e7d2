PYTHON ?= python3
# Set this to fetch torch from another index, such as PyTorch's own for the smaller CPU build.
TORCH_INDEX ?=
BIN := .venv/bin

.PHONY: run setup test lint

run: setup
	$(BIN)/paddyscan serve

setup: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm install --no-package-lock --silent && npm run --silent lint

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(if $(TORCH_INDEX),$(BIN)/pip install --index-url $(TORCH_INDEX) torch torchvision)
	$(BIN)/pip install --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --editable '.[dev]'
	touch $@
