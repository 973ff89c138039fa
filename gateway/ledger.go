package gateway

import (
	"context"
	"errors"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/journal"
	"github.com/treelang/treelang/tool"
	"github.com/treelang/treelang/value"
)

// A ledger lists the writes of a run, for the report of its failure.
type ledger struct {
	begun []*tool.Call
	ended map[*tool.Call]error
}

func (l *ledger) note(e treelang.Event) {
	if t := e.Call.Tool; !t.Effects.Writes() || t.Program != nil {
		return
	}
	if l.ended == nil {
		l.ended = map[*tool.Call]error{}
	}
	if _, known := l.ended[e.Call]; !known {
		l.begun = append(l.begun, e.Call)
	}
	l.ended[e.Call] = tool.ErrNoAnswer
	if e.Kind == treelang.CallFinished || e.Kind == treelang.CallReplayed {
		l.ended[e.Call] = e.Outcome.Err
	}
}

// writes returns the calls that succeeded, and those that may have.
func (l *ledger) writes() (done, inDoubt []string) {
	for _, call := range l.begun {
		switch err := l.ended[call]; {
		case err == nil:
			done = append(done, describeCall(call.Tool.ID(), call.Args))
		case errors.Is(err, tool.ErrNoAnswer), errors.Is(err, tool.ErrTooLarge), errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
			inDoubt = append(inDoubt, describeCall(call.Tool.ID(), call.Args))
		}
	}
	return done, inDoubt
}

func describeCall(id string, args value.Value) string {
	return journal.Request{Tool: id, Args: args}.String()
}
