# A front for CMake. Each target first installs or names any system packages that it lacks.
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CTEST = ctest --output-on-failure --no-tests=error --parallel $(JOBS)
TOOLS = build/tools/bin
C_FILES = $(shell find include src cli examples tests bench -name '*.[ch]')
MAKEFLAGS += --no-print-directory

.PHONY: all demo test test-all fuzz coverage lint format clean

all:
	@scripts/setup.sh build
	@cmake -S . -B build --log-level=WARNING >/dev/null
	@cmake --build build --parallel $(JOBS)

demo: all
	@scripts/demo.sh

test: all
	cd build && $(CTEST) --label-exclude slow

test-all: test
	@scripts/setup.sh test-all
	@scripts/arm_libraries.sh build/arm64 || echo "The test of NEON will be skipped." >&2
	cd build && $(CTEST) --label-regex slow
	cmake -S . -B build/sanitize -DPRUDENT_SANITIZE=ON -DPRUDENT_WERROR=ON \
	    -DCMAKE_BUILD_TYPE=RelWithDebInfo >/dev/null
	cmake --build build/sanitize --parallel $(JOBS)
	cd build/sanitize && $(CTEST) --label-regex sanitized
	cmake -S . -B build/threads -DCMAKE_C_COMPILER=clang -DPRUDENT_PORTABLE=ON \
	    -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS="-g1 -fsanitize=thread" >/dev/null
	cmake --build build/threads --parallel $(JOBS) --target faults_threads
	TSAN_OPTIONS=ignore_noninstrumented_modules=1 build/threads/tests/faults_threads

fuzz:
	scripts/fuzz.sh

coverage:
	@scripts/coverage.sh

$(TOOLS)/ruff: scripts/lint-requirements.txt
	@scripts/setup.sh lint
	/usr/bin/env python3 -m venv build/tools
	$(TOOLS)/pip install --quiet --requirement $<
	@touch $@

lint: all $(TOOLS)/ruff
	clang-format --dry-run --Werror $(C_FILES)
	printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P $(JOBS) -n 1 clang-tidy --quiet -p build
	$(TOOLS)/ruff check .
	$(TOOLS)/ruff format --check .
	$(TOOLS)/mypy

format: $(TOOLS)/ruff
	clang-format -i $(C_FILES)
	$(TOOLS)/ruff format .

clean:
	rm -rf build
