SUITES += test-temporal

TEMPORAL ?= .cache/temporal/bin/temporal
TOOLS += $(TEMPORAL)
TEMPORAL_TEST = go test -count=1 -tags temporal ./temporal -temporal $(abspath $(TEMPORAL))

.PHONY: temporal-server test-temporal test-temporal-long

# A development server on localhost:7233, until it is interrupted.
temporal-server: $(TEMPORAL)
	$(TEMPORAL) server start-dev

# The tests start a server of their own.
test-temporal: $(TEMPORAL) build
	$(TEMPORAL_TEST) -bin $(abspath $(BIN)) -shared $(abspath $(SHARED))

test-temporal-long: $(TEMPORAL)
	$(TEMPORAL_TEST) -v -timeout 1h -run '^TestALongRun' -defaults -calls 10000

.cache/temporal/bin/temporal:
	micromamba create -q -y -p $(abspath .cache/temporal) -c conda-forge temporalio-cli
