PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-wheel lint validate bench generate

demo: $(VENV)/installed-all
	$(BIN)/navsim demo --out demo-output

test: $(VENV)/installed-dev
	$(BIN)/pytest -n auto --dist loadscope

# Without constraints.txt and on the newest Python, as a user would install it.
test-wheel: $(VENV)/installed-dev
	$(BIN)/pytest -m wheel -s tests/test_installation.py

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/generate_grpc.py --check
	$(BIN)/python scripts/generate_reference.py --check

generate: $(VENV)/installed-dev
	$(BIN)/python scripts/generate_grpc.py
	$(BIN)/python scripts/generate_reference.py

# Long checks on the real data in NAVSIM_TEST_DATA.
validate: $(VENV)/installed-dev
	$(BIN)/pytest -m validate -s

bench: $(VENV)/installed-bench
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[$*]"
	touch $@
