package planner

import (
	"context"
	"errors"
	"fmt"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/tool"
)

// ErrDiverged marks a run that was stopped before a new write, because it had not
// come to writes that an earlier program finished.
var ErrDiverged = errors.New("it may repeat a finished write")

// A Runner runs the successive programs of one question, and never makes a call again
// that an earlier one finished. It wraps [ErrDiverged] where that applies.
type Runner interface {
	Run(ctx context.Context, draft *Draft, opts treelang.RunOptions) (treelang.Result, error)
	// Records returns the calls of all the runs so far.
	Records() []treelang.Record
}

type localRunner struct {
	*treelang.History
	opts AskOptions
}

func newLocalRunner(opts AskOptions) (Runner, error) {
	if opts.Run.Journal == nil {
		return &localRunner{&treelang.History{}, opts}, nil
	}
	history, ok := opts.Run.Journal.(*treelang.History)
	if !ok {
		return nil, fmt.Errorf("a %T cannot serve several runs: use a *treelang.History, or a Runner", opts.Run.Journal)
	}
	return &localRunner{history, opts}, nil
}

func (r *localRunner) Run(ctx context.Context, draft *Draft, opts treelang.RunOptions) (treelang.Result, error) {
	r.Restart()
	g := &guard{History: r.History, allowed: map[*tool.Tool]bool{}}
	if r.opts.Diverge != nil {
		g.ask = func(call *tool.Call, unmatched []treelang.Record) (treelang.Consent, error) {
			return r.opts.Diverge(ctx, call, unmatched)
		}
	}
	opts.Journal = g
	return draft.Program.Run(ctx, opts)
}

// A guard is the journal of one run. It holds new writes back while finished ones are unmatched.
type guard struct {
	*treelang.History
	ask     func(*tool.Call, []treelang.Record) (treelang.Consent, error)
	allowed map[*tool.Tool]bool
	matched bool // the run has come to every finished write
}

func (g *guard) Begin(call *tool.Call) (err error) {
	if !call.Tool.Effects.Writes() || g.matched || g.allowed[call.Tool] {
		return g.History.Begin(call)
	}
	unmatched, consent := g.Unmatched(), treelang.Refuse
	if g.matched = len(unmatched) == 0; !g.matched && g.ask != nil {
		if consent, err = g.ask(call, unmatched); err != nil {
			return err
		}
	}
	if !g.matched && consent == treelang.Refuse {
		return fmt.Errorf("%s was not called, since %w of %s", call.Tool.ID(), ErrDiverged, unmatched[0].Tool)
	}
	g.allowed[call.Tool] = consent == treelang.AllowTool
	return g.History.Begin(call)
}
