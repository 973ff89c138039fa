SUITES += test-prompts

# Tool search on users' queries, and signatures of public catalogues.
.PHONY: test-prompts
test-prompts:
	go test -tags shared ./internal/search ./internal/signature
