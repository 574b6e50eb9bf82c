# Every target sets up what it needs: uv, the Python packages, and Kubernetes itself.
PYTHON ?= python3
VENV ?= .venv
UV := $(or $(shell command -v uv),.tools/bin/uv)
READY := $(VENV)/.ready

export PATH := $(abspath $(VENV))/bin:$(PATH)
export PYTHONPATH := $(CURDIR)/tests
export PYTHONWARNINGS := ignore:DSA is deprecated
export UV_SYSTEM_CERTS := 1
unexport KUBECONFIG

.PHONY: demo test lint pytest oldest molecule bench shell pins docs

demo: $(READY)
	@python -m lab ansible-playbook demo/demo.yml demo/preflight.yml

test: lint pytest
	$(MAKE) --jobs=2 --output-sync oldest molecule

lint: $(READY)
	ruff check
	ruff format --check
	mypy
	lint-imports --no-cache --no-logo
	ansible-lint

pytest: $(READY)
	pytest -n 4 --dist worksteal

oldest: $(READY)
	CONVOY_K8S_VERSION=1.25 pytest -m oldest

molecule: $(READY)
	python -m lab python -m support.stage molecule test --all

docs: $(READY)
	PYTHONPATH=tests:collections python -m support.variable_reference > docs/variables.md
	PYTHONPATH=tests:collections python -m support.interface

bench: $(READY)
	python -m bench

shell: $(READY)
	@python -m lab

pins: | $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate requirements-dev.in -o requirements-dev.txt

$(READY): requirements-dev.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python '$(or $(PYTHON_VERSION),>=3.11)' $(VENV)
	$(UV) pip sync --quiet --compile-bytecode --python $(VENV) requirements-dev.txt
	@touch $@

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet --disable-pip-version-check uv
