SUITES += test-syntax

# The parser and the printers, against the shared plans and CPython's own parser.
.PHONY: test-syntax
test-syntax:
	go test -tags shared -run 'Shared|CPython' ./syntax
