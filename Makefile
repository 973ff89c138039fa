# build and test need only Go. Each file in mk/ adds to SUITES the targets that
# need more, and installs what they need.

BIN    := bin/treelang
SHARED ?= ../shared
SUITES :=

LINT_VERSION  := 2.12.2
GOLANGCI_LINT ?= .cache/golangci-lint-$(LINT_VERSION)/bin/golangci-lint

.DEFAULT_GOAL := build
.PHONY: build test race lint cross suites

include $(wildcard mk/*.mk)

build:
	CGO_ENABLED=0 go build -o $(BIN) ./cmd/treelang

test:
	go test ./...

race:
	go test -race ./...

lint: $(GOLANGCI_LINT)
	go vet ./...
	$(GOLANGCI_LINT) run

cross:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build ./...
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go build ./...

suites: $(SUITES)

# conda-forge's build arrives in seconds; building from source takes minutes.
.cache/golangci-lint-%/bin/golangci-lint:
	micromamba create -q -y -p $(abspath .cache/golangci-lint-$*) -c conda-forge golangci-lint=$* || \
		GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$*
