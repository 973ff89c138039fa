package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/internal/config"
	"github.com/treelang/treelang/mcptool"
	"github.com/treelang/treelang/policy"
)

// config returns the file of --config, or else the treelang.json that applies.
// Where there is none it is empty, never nil.
func (a *app) config() (_ *config.Config, err error) {
	switch {
	case a.loaded != nil:
	case a.configPath != "":
		a.loaded, err = config.Load(a.configPath)
	default:
		a.loaded, err = config.Find()
	}
	if err != nil {
		a.loaded = nil
	}
	return a.loaded, err
}

// limits returns the config's limits, under those that flags have set.
func (a *app) limits(flags treelang.Limits) (treelang.Limits, error) {
	cfg, err := a.config()
	if err != nil {
		return flags, err
	}
	return flagsOver(flags, cfg.Limits), nil
}

// flagsOver takes from base each limit that flags leaves zero.
func flagsOver(flags, base treelang.Limits) treelang.Limits {
	return treelang.Limits{
		Nodes: cmp.Or(flags.Nodes, base.Nodes), Depth: cmp.Or(flags.Depth, base.Depth),
		CallDepth: cmp.Or(flags.CallDepth, base.CallDepth), ToolCalls: cmp.Or(flags.ToolCalls, base.ToolCalls),
		Concurrency: cmp.Or(flags.Concurrency, base.Concurrency), Memory: cmp.Or(flags.Memory, base.Memory),
		Timeout: cmp.Or(flags.Timeout, base.Timeout),
	}
}

// policy returns the config's policy together with that of the flags.
func (a *app) policy(flags *policy.Policy) (*policy.Policy, error) {
	cfg, err := a.config()
	if err != nil {
		return nil, err
	}
	merged := cfg.Policy.Merge(flags)
	return merged, merged.Validate()
}

// configuredServers returns the config's servers. If they need accepting, it asks.
func (a *app) configuredServers(ctx context.Context, cfg *config.Config) ([]mcptool.Server, error) {
	servers, err := cfg.Servers()
	pending, ok := errors.AsType[*config.NotAcceptedError](err)
	if !ok {
		return servers, err
	}
	err = withHint(err, `read the file, then run "treelang init --accept"`)
	if !a.canAsk() {
		return nil, err
	}
	a.showServers(pending.Error()+":", pending.Servers)
	answer, askErr := a.prompt(ctx, "Start them, now and in later runs? [y/N]")
	if answer != "y" && answer != "yes" {
		return nil, cmp.Or(askErr, err)
	}
	if err := pending.Accept(); err != nil {
		return nil, err
	}
	return cfg.Servers()
}

func (a *app) showServers(heading string, servers []string) {
	a.stderr.printf(stylePlain, "%s\n", heading)
	for _, server := range servers {
		a.stderr.printf(stylePlain, "  %s\n", oneLine(server))
	}
}
