package gateway

// A handle is a tool without parameters that gives a stored value. Each has a name of
// its own, so the checker knows which one a plan reads, and with that its sources. Only
// the handles that a plan's text names are among its tools.

import (
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/tool"
	"github.com/treelang/treelang/value"
)

var handlePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`result_[a-z2-7]{16}\b`) })

// randomName returns 80 random bits as letters and digits.
func randomName() string { return strings.ToLower(rand.Text()[:16]) }

// hold stores a value that a run gave, and returns the expression that reads it.
func (g *Gateway) hold(r *run, v value.Value, size int) string {
	t := &tool.Tool{
		Name: "result_" + randomName(), Description: "A result of an earlier run.",
		InputSchema: literal(`{"type":"object","additionalProperties":false}`),
		Effects:     tool.ReadOnly | tool.Pure | tool.Deterministic, Instant: true, Sources: r.sources(),
		Call: func(context.Context, tool.Args) (value.Value, error) { return v, nil },
	}
	g.shelf.put(r.owner, t.Name, t, size)
	return t.Name + "()"
}

// sources lists every tool whose data can be in what the run gives: its result, its
// log, its errors and the arguments of its writes, those of earlier plans included.
func (r *run) sources() []string {
	ids := slices.Clone(r.inherited)
	for _, t := range tool.Reachable(r.job.Program.Tools()) {
		ids = append(append(ids, t.ID()), t.Sources...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// scope returns what a plan of that owner may call, and a note on each handle that
// it names and cannot have.
func (g *Gateway) scope(c *catalog, o owner, source string) (opts treelang.Options, notes []string) {
	opts = treelang.Options{Tools: c.set, Policy: g.opts.Policy}
	names := handlePattern().FindAllString(source, -1)
	slices.Sort(names)
	var handles []*tool.Tool
	for _, name := range slices.Compact(names) {
		if t, ok := g.shelf.get(o, name).(*tool.Tool); ok {
			handles = append(handles, t)
		} else if len(notes) < maxFaults {
			notes = append(notes, fmt.Sprintf("The handle %s has expired, or is not of this session. Fetch the data again.", name))
		}
	}
	if len(handles) == 0 {
		return opts, notes
	}
	opts.Tools = tool.NewSet(append(c.set.All(), handles...)...)
	if p := opts.Policy; p != nil && len(p.Allow) > 0 {
		wider := *p
		wider.Allow = slices.Clone(p.Allow)
		for _, t := range handles {
			wider.Allow = append(wider.Allow, t.Name)
		}
		opts.Policy = &wider
	}
	return opts, notes
}
