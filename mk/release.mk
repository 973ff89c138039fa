# What a release needs. Each of snapshot and test-install compiles everything afresh, for minutes.
SUITES += api-check

GORELEASER ?= .cache/goreleaser/bin/goreleaser
APIDIFF    := .cache/bin/apidiff
TOOLS      += $(APIDIFF)

.PHONY: api-check snapshot test-install

# Fails on a change that would break a user of the last release.
api-check: $(APIDIFF)
	.ci/api-check $(abspath $(APIDIFF))

# Archives for Linux, macOS and Windows, in dist/.
snapshot: $(GORELEASER)
	$(GORELEASER) release --snapshot --clean --parallelism 1

# Runs an example from this system's archive, and from go install of the last commit.
test-install: snapshot
	.ci/test-install

$(APIDIFF):
	GOBIN=$(abspath $(@D)) go install golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5

.cache/goreleaser/bin/goreleaser:
	micromamba create -q -y -p $(abspath .cache/goreleaser) -c conda-forge goreleaser=2
