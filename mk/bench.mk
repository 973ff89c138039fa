# The comparison with other interpreters, which is a module of its own.
.PHONY: bench bench-check
SUITES += bench-check

bench: build
	cd bench && go build -o ../bin/hello ./hello && go run . -treelang ../$(BIN) -hello ../bin/hello

bench-check:
	cd bench && go vet ./... && go test ./...
