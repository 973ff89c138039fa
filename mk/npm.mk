SUITES += test-catalogues test-npm-servers

NPM_SERVERS_VERSION := 2026.8.31
NPM_SERVERS         := .cache/mcp-servers-$(NPM_SERVERS_VERSION)

TOOLS += $(NPM_SERVERS)/installed

.PHONY: test-catalogues test-npm-servers

# The tool lists of public servers load with no tool lost.
test-catalogues:
	go test -tags shared -run Catalogues ./mcptool

# The reference servers of MCP, over each transport.
test-npm-servers: $(NPM_SERVERS)/installed
	NPM_SERVERS=$(abspath $(NPM_SERVERS)) go test -count=1 -tags npm -run NPM ./mcptool

$(NPM_SERVERS)/installed:
	mkdir -p $(@D)
	npm install --prefix $(@D) --no-package-lock --no-audit --no-fund --ignore-scripts --loglevel=error \
		$(foreach name,filesystem memory everything,@modelcontextprotocol/server-$(name)@$(NPM_SERVERS_VERSION))
	touch $@
