package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/treelang/treelang/tool"
)

// A Flow is a way that data may not take. A program is accepted only if, among its
// runs that finish, the guarded arguments of the sinks do not depend on what the
// sources returned. In JSON a Flow is a string, as [ParseFlow] reads it.
type Flow struct {
	Source, Sink string // globs
	// Argument is a glob of the sink's arguments that are guarded. Empty guards all.
	Argument string
}

// ParseFlow reads "SOURCE->SINK" or "SOURCE->SINK:ARGUMENT".
func ParseFlow(text string) (Flow, error) {
	source, rest, _ := strings.Cut(text, "->")
	sink, argument, narrowed := strings.Cut(rest, ":")
	f := Flow{strings.TrimSpace(source), strings.TrimSpace(sink), strings.TrimSpace(argument)}
	if f.Source == "" || f.Sink == "" || narrowed && f.Argument == "" || strings.Contains(rest, "->") {
		return Flow{}, fmt.Errorf("the flow rule %q is not of the form SOURCE->SINK or SOURCE->SINK:ARGUMENT", text)
	}
	if err := (&Policy{DenyFlows: []Flow{f}}).Validate(); err != nil {
		return Flow{}, err
	}
	return f, nil
}

// String returns f as [ParseFlow] reads it.
func (f Flow) String() string {
	if f.Argument == "" {
		return f.Source + "->" + f.Sink
	}
	return f.Source + "->" + f.Sink + ":" + f.Argument
}

// MarshalText implements [encoding.TextMarshaler].
func (f Flow) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (f *Flow) UnmarshalText(text []byte) (err error) {
	*f, err = ParseFlow(string(text))
	return err
}

// From reports whether t is a source of f, or gives the data of one.
func (f Flow) From(t *tool.Tool) bool {
	return Match(f.Source, t) || slices.ContainsFunc(t.Sources, func(id string) bool { return matchID(f.Source, id) })
}

// To reports whether t is a sink of f.
func (f Flow) To(t *tool.Tool) bool { return Match(f.Sink, t) }

// Guards reports whether f guards a sink's argument of that name.
func (f Flow) Guards(argument string) bool {
	return f.Argument == "" || matchName(f.Argument, argument)
}
