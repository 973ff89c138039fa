SUITES += test-temporal

TEMPORAL ?= .cache/temporal/bin/temporal
TEMPORAL_CALLS ?= 900

.PHONY: temporal-server test-temporal

# A development server on localhost:7233, until it is interrupted.
temporal-server: $(TEMPORAL)
	$(TEMPORAL) server start-dev

# The tests start a server of their own. TEMPORAL_CALLS is the size of the long plan.
test-temporal: $(TEMPORAL) build
	go test -count=1 -tags temporal ./temporal -temporal $(abspath $(TEMPORAL)) -bin $(abspath $(BIN)) \
		-shared $(abspath $(SHARED)) -calls $(TEMPORAL_CALLS)

.cache/temporal/bin/temporal:
	micromamba create -q -y -p $(abspath .cache/temporal) -c conda-forge temporalio-cli
