# docs/install.md describes these targets.
PREFIX ?= /usr/local
PYTHON ?= python3
VERSION ?= $(or $(patsubst v%,%,$(shell git describe --tags --match 'v[0-9]*' 2>/dev/null)),0.3.0)
# The file that `make demo` reads, and the arguments of test/bench/run.py.
FILE ?= bin/vkscript
BENCH ?=

GO_BUILD = CGO_ENABLED=1 go build -ldflags '-X main.version=$(VERSION)'

.PHONY: build runnable compilers demo test test-compilers test-firefox test-python test-ports lint bench windows arm64 install uninstall package package-native test-install clean
.NOTPARALLEL:

build:
	@tools/setup.sh build
	$(GO_BUILD) -o bin/vkscript ./cmd/vkscript

runnable: build
	@tools/setup.sh run

compilers:
	@tools/setup.sh compilers
	tools/compilers.sh

demo: runnable
	bin/vkscript run examples/bytestats/pipeline.lua "$(FILE)"

# The tests run a binary that they build, whose changes the cache of test results cannot see. Vetting is part of lint.
test:
	@tools/setup.sh build test
	tools/test-env.sh go test -count=1 -vet=off -timeout 30m ./...
	tools/test-env.sh go test -count=1 -vet=off -race ./runtime/gpu/...

test-compilers: runnable compilers
	@tools/setup.sh test
	VKSCRIPT_TEST_BINARY="$(CURDIR)/bin/vkscript" tools/test-env.sh go test -count=1 -tags compilers -run '^TestLanguages' ./test

# The preview's tests again, in a second browser. FIREFOX= names its program.
test-firefox:
	@tools/setup.sh build run $(if $(FIREFOX),,firefox)
	VKSCRIPT_TEST_FIREFOX=$(or $(FIREFOX),$$(command -v firefox-esr || command -v firefox)) go test -count=1 -run '^TestPage$$' ./test

# The described devices, other GPUs' compilers, Windows and arm64. It takes too long for .ci/run.
test-ports: package
	@tools/setup.sh test ports
	tools/ports-roots.sh drivers
	tools/ports-roots.sh arm64-driver
	VKSCRIPT_TEST_BINARY="$(CURDIR)/bin/vkscript" tools/test-env.sh go test -count=1 -timeout 2h -tags ports -run '^TestPort' -v ./test

# golangci-lint's usual cache gives the findings of another checkout, with that one's paths.
# luacheck gets no hidden folder, since it would walk the whole systems that test-ports puts in .tools.
lint:
	@tools/setup.sh build lint
	GOLANGCI_LINT_CACHE="$(CURDIR)/.tools/lint-cache" .tools/lint/bin/golangci-lint run
	luacheck --quiet */
	tools/check-lua-types.sh
	shellcheck tools/*.sh .ci/run

bench: runnable
	@tools/setup.sh bench
	$(PYTHON) test/bench/run.py $(BENCH)

windows:
	@tools/setup.sh windows
	GOOS=windows GOARCH=amd64 CC=x86_64-w64-mingw32-gcc $(GO_BUILD) -o bin/vkscript.exe ./cmd/vkscript

arm64:
	@tools/setup.sh arm64
	GOOS=linux GOARCH=arm64 CC=aarch64-linux-gnu-gcc $(GO_BUILD) -o bin/arm64/vkscript ./cmd/vkscript

# sudo often hides Go, and then the binary of an earlier `make build` is the one to install.
install: $(if $(shell command -v go || test -x bin/vkscript || echo missing),build)
	tools/install.sh install "$(DESTDIR)$(PREFIX)"

uninstall:
	tools/install.sh uninstall "$(DESTDIR)$(PREFIX)"

package: package-native arm64 windows
	@tools/setup.sh roots
	tools/ports-roots.sh arm64
	tools/package.sh "$(VERSION)" arm64
	tools/package.sh "$(VERSION)" windows

package-native: runnable
	@tools/setup.sh python
	tools/package.sh "$(VERSION)"
	tools/wheel.sh "$(VERSION)"

test-python: package-native
	tools/test-python.sh

test-install: package-native
	tools/test-install.sh "$(VERSION)"

clean:
	rm -rf bin lib dist .tools
