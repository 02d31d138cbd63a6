# Each target installs what is missing, then builds with CMake.

CMAKE_FLAGS ?=
JOBS ?= $(shell nproc)
PYTHON := $(CURDIR)/build/python-tools/bin/python

.PHONY: build run test lint format install clean

build:
	@scripts/install-dependencies build
	@cmake --preset release --log-level=WARNING $(CMAKE_FLAGS) > /dev/null
	@cmake --build --preset release --parallel $(JOBS) --target tecido

# Each run gets a folder of its own, so that no earlier one is replaced.
run: build
	@out=out/spiral; n=1; while [ -e $$out ]; do n=$$((n + 1)); out=out/spiral-$$n; done; \
	build/tecido run examples/spiral.toml --out $$out && echo && echo "Open $$out/voltage.png to see the spiral wave."

test:
	@scripts/install-dependencies build test
	@scripts/python-tools
	@cmake --preset release --log-level=WARNING -DTECIDO_TESTS=ON -DTECIDO_PYTHON=ON \
		-DPython_EXECUTABLE="$(PYTHON)" $(CMAKE_FLAGS) > /dev/null
	@cmake --build --preset release --parallel $(JOBS)
	@ctest --preset release --parallel $(JOBS)
	@rm -rf build/python-package
	@cmake --install build --component python --prefix build/python-package > /dev/null
	@PYTHONPATH="$(CURDIR)/build/python-package" TECIDO_CACHE="$(CURDIR)/build/kernel-cache" GOMP_SPINCOUNT=1000 \
		"$(PYTHON)" -m pytest -q --numprocesses $(JOBS) --dist worksteal

lint:
	@scripts/lint

format:
	@scripts/lint --format

install: build
	@cmake --install build $(if $(PREFIX),--prefix "$(PREFIX)")

clean:
	rm -rf build build-sanitize
