package treelang

import (
	"time"

	"github.com/treelang/treelang/internal/run"
	"github.com/treelang/treelang/tool"
)

// An Event is something that happened to a tool call.
type Event struct {
	Kind    EventKind
	Call    *tool.Call // the same pointer in every event of one call
	Attempt int        // from 1
	Ahead   bool       // look-ahead started the call
	// After is the ID of the call that ended last before this event, or 0. From a
	// CallStarted it leads back along the critical path.
	After   int
	Time    time.Time
	Outcome tool.Outcome // of CallFinished and CallReplayed
}

// EventKind says what an [Event] reports.
type EventKind uint8

// The kinds of event.
const (
	CallStarted  = EventKind(run.CallStarted)  // an attempt begins
	CallFinished = EventKind(run.CallFinished) // an attempt has ended
	CallReplayed = EventKind(run.CallReplayed) // the journal has answered, so no call is made
	CallDropped  = EventKind(run.CallDropped)  // a read that was started is not wanted after all
)

// String returns "started", "finished", "replayed" or "dropped".
func (k EventKind) String() string {
	switch k {
	case CallStarted:
		return "started"
	case CallFinished:
		return "finished"
	case CallReplayed:
		return "replayed"
	case CallDropped:
		return "dropped"
	}
	return ""
}

// Stats are the figures of a run.
type Stats struct {
	Calls    int   // attempts made
	Replayed int   // calls that the journal answered
	Unused   int   // reads started ahead and never used
	Nodes    int64 // as [Limits.Nodes] counts them
	Elapsed  time.Duration
	InRow    time.Duration // what the calls would have taken one after the other
	Serial   []Serial
}

// A Serial is a place in a program whose calls ran with no other beside them.
type Serial struct {
	Tool         *tool.Tool
	Line, Column int
	Calls        int
	Time         time.Duration
	Reason       SerialReason
}

// SerialReason says why calls did not overlap.
type SerialReason uint8

// The reasons.
const (
	SerialWrite     SerialReason = iota // the tool is not declared read-only
	SerialConfirmed                     // the policy confirms or caps the tool's calls
	SerialDependent                     // what came next needed the result, or was a write
)

func statsOf(s run.Stats) Stats {
	stats := Stats{Calls: s.Calls, Replayed: s.Replayed, Unused: s.Unused, Nodes: s.Nodes, Elapsed: s.Elapsed, InRow: s.InRow}
	for _, place := range s.Serial {
		reason := SerialDependent
		if place.Tool.Effects.Writes() {
			reason = SerialWrite
		} else if place.Guarded {
			reason = SerialConfirmed
		}
		stats.Serial = append(stats.Serial, Serial{place.Tool, place.Line, place.Column, place.Calls, place.Time, reason})
	}
	return stats
}
