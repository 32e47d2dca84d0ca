PYTHON ?= python3
BIN := .venv/bin
PARALLEL := --numprocesses auto --maxprocesses 4 --dist worksteal
QUICK_TESTS := tests/data tests/auditing/decisions/test_cases.py tests/auditing/decisions/test_scores.py \
	tests/cli/test_audit.py tests/models/base tests/models/learners tests/models/persistence/test_earlier_formats.py \
	--ignore tests/data/streaming/test_engines.py -k "not (adversarial or gan or generator)"

.PHONY: demo test test-long test-oldest lint docs bench

demo: .venv/core-installed
	$(BIN)/evenhand demo --out evenhand-demo

test: .venv/dev-installed
	$(BIN)/pytest $(PARALLEL) -m "not long"

test-long: .venv/dev-installed
	$(BIN)/pytest $(PARALLEL) -m long

test-oldest: .venv-oldest/installed
	.venv-oldest/bin/pytest $(PARALLEL) $(QUICK_TESTS)

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/dev-installed
	$(BIN)/sphinx-build --fail-on-warning --fresh-env --quiet docs site

bench: .venv/dev-installed
	@status=0; for script in benchmarks/bench_*.py; do echo; echo "# $$script"; $(BIN)/python $$script || status=1; done; exit $$status

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core-installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/dev-installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@ .venv/core-installed

# Each dependency at the lower bound that pyproject.toml gives it.
.venv-oldest/installed: pyproject.toml
	$(PYTHON) -m venv --clear .venv-oldest
	sed -n '/^dependencies/,/^]/s/^ *"\(.*\)>=\(.*\)",/\1==\2/p' pyproject.toml > .venv-oldest/bounds.txt
	.venv-oldest/bin/python -m pip install --quiet --disable-pip-version-check --no-compile \
		--constraint .venv-oldest/bounds.txt --editable . hypothesis openpyxl pandas pyarrow pytest pytest-xdist skops statsmodels
	touch $@
