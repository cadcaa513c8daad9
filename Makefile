PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench matrix calibrate fuzz

demo: .venv/.demo
	$(BIN)/postsum summarize sample_data/judgments_*.csv p sigma
	$(BIN)/postsum prob sample_data/judgments_*.csv 'p[2] < p[1]'

test: .venv/.dev
	$(BIN)/pytest -q

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: .venv/.dev
	$(BIN)/python -m compileall -q postsum
	$(BIN)/python benchmarks/peers.py $(ARGS)
	$(BIN)/python benchmarks/predictions.py
	$(BIN)/python benchmarks/review.py

matrix: .venv/.dev
	$(BIN)/python -m compileall -q postsum
	$(BIN)/python benchmarks/cliffs.py
	$(BIN)/python benchmarks/matrix.py $(ARGS)

calibrate: .venv/.dev
	@printf '| Figure | Measured | Target |\n|---|--:|---|\n'
	@$(MAKE) --silent --keep-going --jobs 2 $(addprefix calibrate-,shapes errors factors parts fits)

calibrate-errors: .venv/.dev
	$(BIN)/python benchmarks/calibration.py

calibrate-fits: .venv/.dev
	$(BIN)/python benchmarks/calibrate_fits.py

calibrate-%: .venv/.dev
	$(BIN)/python benchmarks/calibrate_estimators.py $*

fuzz: .venv/.dev
	$(BIN)/python -m tests.fuzz readers 600
	$(BIN)/python -m tests.fuzz expressions 600

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.demo: pyproject.toml requirements-dev.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint requirements-dev.txt --editable .
	$(BIN)/python -m compileall -q postsum
	touch $@

.venv/.dev: .venv/.demo
	$(BIN)/python -m pip install --quiet --requirement requirements-dev.txt
	touch $@
