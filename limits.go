package treelang

import (
	"cmp"
	"time"
)

// Limits bound one run, with the programs that it calls as tools. Each is
// inclusive. A field left zero takes its default; a negative one is an error.
type Limits struct {
	Nodes       int64         // expressions evaluated and items handled by built-ins; no limit by default
	Depth       int           // nesting of the expressions evaluated; no limit by default
	CallDepth   int           // active calls of the program's own functions; 10,000
	ToolCalls   int           // attempts, retries included; 10,000
	Concurrency int           // tool calls in flight, which makes calls wait and is no error; 16
	Memory      int64         // bytes that the run holds at one time; 512 MiB
	Timeout     time.Duration // the whole run, but for waiting on a confirmation; 10 minutes
}

// WithDefaults returns l with each zero field that has a default set to it.
func (l Limits) WithDefaults() Limits {
	l.CallDepth, l.ToolCalls, l.Concurrency = cmp.Or(l.CallDepth, 10_000), cmp.Or(l.ToolCalls, 10_000), cmp.Or(l.Concurrency, 16)
	l.Memory, l.Timeout = cmp.Or(l.Memory, 512<<20), cmp.Or(l.Timeout, 10*time.Minute)
	return l
}

// Retry says how a failed call is tried again. It applies only to tools that are
// idempotent or do not write. The zero Retry makes one attempt.
type Retry struct {
	MaxAttempts int
	Delay       time.Duration // before the second attempt, doubling up to 30 seconds; 100 ms if zero
}
