# OpenCC has no wheel for Python 3.15, so pip would have to compile it there.
PYTHON ?= $(or $(shell command -v python$(shell cat .python-version)),python3)
# Another torch build, for older cards or for CPU only: TORCH_INDEX is the index address that
# PyTorch's install page gives for it. Delete .venv before changing either.
TORCH ?= torch==2.16.0
TORCH_INDEX ?=

BIN := .venv/bin
CHECK_VERSION := 'import sys; sys.exit(sys.version_info < (3, 14) and "mtloom needs Python 3.14 or later: make PYTHON=PATH")'
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: run test gpu-check lint install

run: install
	$(BIN)/snakemake results/qe_en_zh_ensemble.tsv

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadfile

# At most 8 minutes on a GPU. SMOKE=1 runs the same code on the CPU (docs/clusters.md).
gpu-check: install
	$(BIN)/python tests/gpu/check.py $(if $(filter-out 0,$(SMOKE)),--smoke)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/mypy

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c $(CHECK_VERSION)
	$(BIN)/python -c $(CHECK_VERSION) 2>/dev/null || $(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --constraint constraints.txt $(if $(TORCH_INDEX),--index-url $(TORCH_INDEX)) '$(TORCH)'
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
