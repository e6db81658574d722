PYTHON ?= python3
BIN := .venv/bin
PAIR := --model google-t5/t5-small --from en --to de

.PHONY: demo test lint

.venv/.base: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/.full: .venv/.base
	$(BIN)/pip install --quiet -c constraints.txt -e '.[export,quality,serve,dev]'
	touch $@

demo: .venv/.base
	mkdir -p build/demo
	$(BIN)/unabridged translate examples/letter.en $(PAIR) -o build/demo/letter.de
	@paste -d '\n' examples/letter.en build/demo/letter.de
	$(BIN)/unabridged audit $(PAIR) --source examples/news.en --reference examples/news.de \
		--beam 1,4,32 --html build/demo/audit.html

test: .venv/.full
	$(BIN)/pytest -q

lint: .venv/.full
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
