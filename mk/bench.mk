# The comparison with other interpreters, which is a module of its own.
.PHONY: bench bench-check
SUITES += bench-check

bench:
	cd bench && go run .

bench-check:
	cd bench && go vet ./... && go test ./...
