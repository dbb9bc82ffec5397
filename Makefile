PYTHON ?= python3
VENV ?= .venv
PEERS ?= .venv-peers
BIN := $(VENV)/bin

.PHONY: demo test test-all lint bench

demo: $(VENV)/.examples
	$(BIN)/python examples/train_digits.py

test: $(VENV)/.dev
	$(BIN)/pytest -n auto --dist worksteal

test-all: test
	$(BIN)/pytest -n auto --dist worksteal -m slow

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# TensorFlow 1.15 needs Python 3.7, so it joins in only if TF115_PYTHON names an interpreter that has it.
COMMA := ,
SYSTEMS := minigraph,$(if $(TF115_PYTHON),tf115$(COMMA))tf2,tf2-xla,jax,torch,torch-compile,numpy

bench: $(VENV)/.examples $(PEERS)/.installed
	MINIGRAPH_PYTHON=$(abspath $(BIN)/python) PEERS_PYTHON=$(abspath $(PEERS)/bin/python) \
		$(BIN)/python benchmarks/run.py --systems $(SYSTEMS) $(ARGS)

$(PEERS)/.installed:
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet tensorflow tf_keras jax torch==2.13.0
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# A marker for each extra that has been installed.
.PRECIOUS: $(VENV)/.%
$(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --no-compile --editable '.[$*]'
	touch $@
