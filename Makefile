# The build is CMake's; this is its front door. CMAKE_FLAGS passes options on, as in
# `make CMAKE_FLAGS=-DPITH_CUDA=OFF`.
JOBS ?= $(shell nproc 2>/dev/null || sysctl -n hw.ncpu)
PREFIX ?= /usr/local
PYTHON := build/python/bin/python
MAKEFLAGS += --no-print-directory
export CMAKE_GENERATOR ?= Ninja

.PHONY: python test-python wheel bench-python bench-scaling
.PHONY: install uninstall deb test-debian
.PHONY: all demo test test-arm test-faults sanitize fuzz lint parity bench bench-graphs bench-gpu clean

all:
	@scripts/install-packages build
	@cmake -S . -B build $(CMAKE_FLAGS) >/dev/null
	@cmake --build build -j $(JOBS)

demo: all
	@scripts/install-packages demo
	@scripts/demo

install:
	@$(MAKE) all CMAKE_FLAGS="-DCMAKE_INSTALL_PREFIX=$(PREFIX) $(CMAKE_FLAGS)"
	@cmake --install build --strip
	@if [ -z "$(DESTDIR)" ] && [ -w /etc/ld.so.cache ]; then /sbin/ldconfig; fi

uninstall:
	@tr '\n' '\0' <build/install_manifest.txt | xargs -0 -I FILE rm -f "$(DESTDIR)FILE"

deb:
	@scripts/install-packages deb
	@$(MAKE) all CMAKE_FLAGS="-DCMAKE_INSTALL_PREFIX=/usr $(CMAKE_FLAGS)"
	@cd build && cpack

# The package and the README's commands in a bare Debian. It needs root.
test-debian: deb
	@scripts/install-packages debian
	@rm -rf build/debian
	@scripts/test-debian build/debian bootstrap package source

test:
	@scripts/install-packages build test
	@cmake -S . -B build -DPITH_TESTS=ON $(CMAKE_FLAGS) >/dev/null
	@cmake --build build -j $(JOBS)
	@ctest --test-dir build --output-on-failure -j $(JOBS)

test-arm:
	@scripts/install-packages arm
	@scripts/test-arm

# Every kill, failed write and failed allocation, of which `make test` takes a sample.
test-faults:
	@scripts/install-packages build test
	@cmake -S . -B build -DPITH_TESTS=ON $(CMAKE_FLAGS) >/dev/null
	@cmake --build build --target test_faults -j $(JOBS)
	@build/tests/test_faults all

sanitize:
	@scripts/install-packages build test
	@cmake -S . -B build/sanitize -DPITH_TESTS=ON -DPITH_SANITIZE=ON -DPITH_CUDA=OFF >/dev/null
	@cmake --build build/sanitize -j $(JOBS)
	@ctest --test-dir build/sanitize --output-on-failure -j $(JOBS)

FUZZ_SECONDS ?= 600
fuzz:
	@scripts/install-packages build fuzz
	@cmake -S . -B build/fuzz -DCMAKE_C_COMPILER=clang -DPITH_FUZZ=ON -DPITH_CUDA=OFF \
		-DPITH_DECODER=OFF -DPITH_MPI=OFF >/dev/null
	@cmake --build build/fuzz --target fuzzers -j $(JOBS)
	@scripts/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

lint:
	@scripts/install-packages build test lint
	@cmake -S . -B build -DPITH_TESTS=ON $(CMAKE_FLAGS) >/dev/null
	@scripts/install-python lint
	@scripts/lint

# The Python package of this build, in build/site.
python: all
	@scripts/install-python package
	@scripts/stage-python

test-python: python
	@$(PYTHON) -m pytest -q tests/python

bench-python: python
	@PYTHONPATH=build/site $(PYTHON) bench/package.py $(BENCH_FLAGS)

bench-scaling: python
	@scripts/install-packages bench
	@$(PYTHON) bench/scaling.py $(BENCH_FLAGS)

wheel:
	@scripts/install-packages build
	@scripts/install-python wheel
	@scripts/wheel -C build-dir=build/wheel

# These two compare Pith with PyTorch, which they install under build/.
parity: test python
	@scripts/install-python peers
	@scripts/install-python exported
	@$(PYTHON) -m pytest -q -s tests/parity

bench: all
	@scripts/install-python peers
	@scripts/install-python exported
	@$(PYTHON) bench/speed.py $(BENCH_FLAGS)

bench-graphs: all
	@scripts/install-packages bench
	@scripts/install-python graphs
	@cmake --build build --target time_cores
	@$(PYTHON) bench/graphs.py $(BENCH_FLAGS)

# All that needs a GPU. DATA is a folder of class folders of images.
bench-gpu:
	@test -d "$(DATA)" || { echo "give a folder of images: make bench-gpu DATA=photos/" >&2; exit 2; }
	@scripts/install-packages test
	@$(MAKE) all CMAKE_FLAGS="-DPITH_TESTS=ON $(CMAKE_FLAGS)"
	@scripts/install-python peers
	@build/tests/test_cuda
	@$(PYTHON) bench/gpu_runs.py build/pith "$(DATA)"
	@$(PYTHON) bench/gpu.py build/pith $(BENCH_FLAGS)

clean:
	rm -rf build
