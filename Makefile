# Two environments, both on the Python in .python-version: .venv-run is a driver's, without torch; .venv is a developer's.
RUN := .venv-run/bin
DEV := .venv/bin
UV := $(or $(shell command -v uv),$(CURDIR)/.venv-uv/bin/uv)

SOUND_PACKAGES := libportaudio2 espeak-ng libatomic1
TEST_PACKAGES := $(SOUND_PACKAGES) pulseaudio pulseaudio-utils libasound2-plugins flite \
	php-sabre-dav php-cli php-sqlite3 php-xml php-mbstring

# The tests start many processes, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

ARGS ?= --demo

.PHONY: run install test test-packages lint check-wheel benchmark screenshot clean

run: install
	$(RUN)/carassist $(ARGS)

# Text mode works without the sound packages, so a failure to install them is not fatal.
install: .venv-run/installed
	@scripts/system-packages $(SOUND_PACKAGES) || true

test: .venv/installed test-packages
	$(DEV)/pytest

test-packages:
	@scripts/system-packages $(TEST_PACKAGES)

lint: .venv/installed
	$(DEV)/ruff check .
	$(DEV)/mypy
	$(DEV)/lint-imports

check-wheel: .venv-run/installed test-packages
	rm -rf dist
	$(UV) build --quiet --wheel --out-dir dist
	UV=$(UV) $(RUN)/python scripts/check_install.py dist/carassist-*.whl

benchmark: install
	$(RUN)/python benchmarks/everything.py

screenshot: install
	$(RUN)/python scripts/screenshot.py docs/dashboard.png

clean:
	rm -rf .venv .venv-run .venv-uv dist

# Any python3 can install uv, which then finds or downloads the version in .python-version.
$(CURDIR)/.venv-uv/bin/uv:
	@python3 -c 'import ensurepip' 2>/dev/null || scripts/system-packages python3 python3-venv
	python3 -m venv --clear .venv-uv
	.venv-uv/bin/python -m pip install --quiet uv

.venv-run/installed: pyproject.toml .python-version | $(UV)
	@echo "Installing carassist's libraries; the first time takes a minute or two"
	$(UV) venv --quiet --clear .venv-run
	$(UV) pip install --quiet --python .venv-run --compile-bytecode --editable ".[piper]"
	@touch $@

.venv/installed: pyproject.toml .python-version | $(UV)
	@echo "Installing the libraries for tests and training; torch is a download of several gigabytes"
	$(UV) venv --quiet --clear .venv
	$(UV) pip install --quiet --python .venv --editable ".[piper,dev,train]"
	@touch $@
