PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmarks

demo: .venv/has-plot
	$(BIN)/edgeshot demo

test: .venv/has-dev
	$(BIN)/pytest

lint: .venv/has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/has-bench
	$(BIN)/python -m benchmarks.actions_accuracy
	$(BIN)/python -m benchmarks.actions_budget
	$(BIN)/python -m benchmarks.actions_speed

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# .venv/has-EXTRA records that the package is installed with that extra.
.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@
