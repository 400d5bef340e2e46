# Needs only Python 3.11 or newer, and make. Options for the server: make run ARGS="--port 8000"
UV := $(or $(shell command -v uv),$(CURDIR)/.tools/bin/uv)
export PATH := $(PATH):$(dir $(UV))
unexport PYTHONDONTWRITEBYTECODE # or every process that a test starts compiles all its libraries again
RUN := $(UV) run --locked

.PHONY: run test chaos lint bench screenshots programs pages

run: $(UV)
	$(RUN) --no-default-groups --group pages cowork serve $(ARGS)

test: programs
	$(RUN) pytest -n 2
	$(RUN) pytest -n 2 --scaled tests/backend --ignore tests/backend/formats --ignore tests/backend/llm/test_replies.py

chaos: programs
	$(RUN) python -m tests.chaos $(ARGS)

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) pyright
	$(RUN) lint-imports

bench: programs
	$(RUN) --group peers python -m benchmarks.peers
	$(RUN) python -m benchmarks
	$(RUN) python -m benchmarks.fairness

screenshots: programs
	$(RUN) python -m scripts.screenshots

pages: $(UV)
	$(RUN) python -c "from cowork_app.hosting.build import built_pages; built_pages()"

programs: $(UV)
	@sh scripts/install-test-programs.sh

$(CURDIR)/.tools/bin/uv:
	@python3 -m venv .tools || { echo "Python's venv module is missing. Debian and Ubuntu call it python3-venv."; exit 1; }
	.tools/bin/pip install --quiet uv
