package journal

import (
	"errors"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/tool"
)

// replay tells a new History what each execution of a run told its own, so that
// the rules for matching calls live in History alone. On the way it fills in the
// outcomes of the replayed calls, which are not stored a second time.
func replay(t *Transcript) *treelang.History {
	history := new(treelang.History)
	for _, e := range t.Executions {
		for _, c := range e.Calls {
			replayCall(history, c)
		}
		history.Restart()
	}
	return history
}

// replayCall ignores the History's errors: its only one is a write in doubt, which
// a later execution has met only after it was settled.
func replayCall(history *treelang.History, c *Call) {
	standIn := &tool.Tool{Name: c.Tool, Effects: tool.ReadOnly}
	if c.Write {
		standIn.Effects = 0
	}
	call := &tool.Call{Task: c.Task, Tool: standIn, Raw: c.Raw, Args: c.Args, Occurrence: c.Occurrence, ID: c.Number}
	if c.Replayed {
		outcome, _, _ := history.Recall(call)
		c.Result = outcome.Value
	} else {
		_ = history.Begin(call)
		switch c.State {
		case Returned, Skipped:
			_ = history.End(call, tool.Outcome{Value: c.Result})
		case Errored:
			_ = history.End(call, tool.Outcome{Err: errors.New(c.Error)})
		}
	}
	if c.Discarded || c.State == Retried || c.State == Cancelled {
		_ = history.Forget(call)
	}
}
