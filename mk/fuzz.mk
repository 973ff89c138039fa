FUZZTIME ?= 10m
FUZZ     ?= Fuzz

.PHONY: fuzz

# Runs each fuzz target whose name starts with FUZZ, one after another.
fuzz:
	@set -e; for file in $$(git grep -l '^func $(FUZZ)' -- '*_test.go'); do \
		for target in $$(sed -n 's/^func \($(FUZZ)[A-Za-z]*\)(.*/\1/p' $$file); do \
			echo $$target; \
			go test ./$$(dirname $$file) -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s; \
		done; \
	done
