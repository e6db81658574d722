PYTHON ?= python3
BIN := .venv/bin
PAIR := --model google-t5/t5-small --from en --to de

QUICK := corpus formats manual/test_references.py metrics search text

.PHONY: demo test test-page quick lint

.venv/.base: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/.full: .venv/.base
	$(BIN)/pip install --quiet -c constraints.txt -e '.[export,parquet,quality,serve,dev]'
	touch $@

node_modules/.made: package.json
	npm install --silent --no-package-lock --ignore-scripts
	touch $@

demo: .venv/.base
	mkdir -p build/demo
	$(BIN)/unabridged translate examples/letter.en $(PAIR) -o build/demo/letter.de
	@paste -d '\n' examples/letter.en build/demo/letter.de
	$(BIN)/unabridged check examples/vendor/stove.en.md examples/vendor/stove.de.md --from en --to de \
		--encoder small --html build/demo/check.html
	$(BIN)/unabridged audit $(PAIR) --source examples/news.en --reference examples/news.de \
		--beam 1,4,32 --html build/demo/audit.html

# Each worker takes a run of neighbouring tests, so that few fixtures are built twice. The source
# is compiled first, or under PYTHONDONTWRITEBYTECODE every process of a test would compile it.
# Memory that glibc keeps need not be faulted in again, which is slow in a virtual machine.
test quick: export MALLOC_TRIM_THRESHOLD_ = 1073741824
test quick: export MALLOC_MMAP_THRESHOLD_ = 33554432
test: .venv/.full node_modules/.made
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

# Every browser test on a slow network, and then many more random walks.
test-page: .venv/.full node_modules/.made
	UNABRIDGED_TEST_DELAY=0.4 $(BIN)/pytest -q -n 4 tests/serve/page
	UNABRIDGED_TEST_WALKS=200 $(BIN)/pytest -q -n 4 tests/serve/page/test_walks.py

quick: .venv/.full
	$(BIN)/pytest -q -n 2 --dist worksteal --quick $(addprefix tests/,$(QUICK))

lint: .venv/.full node_modules/.made
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/tsc
