package syntax

import (
	"fmt"
	"strings"
)

// A Fault is one thing wrong with a program, found before it runs.
type Fault struct {
	Code    string `json:"code"` // a stable name for the kind of fault, such as "unknown_tool"
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"` // what to write instead
	Path    string `json:"path,omitempty"` // a JSON Pointer, for a program that came as a tree
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Tool    string `json:"tool,omitempty"` // the tool concerned, as server.tool
}

// Error returns the position, the message and the hint on one line.
func (f Fault) Error() string {
	text := f.Message
	if f.Hint != "" {
		text += " (" + f.Hint + ")"
	}
	switch {
	case f.Path != "":
		return f.Path + ": " + text
	case f.Line > 0:
		return fmt.Sprintf("line %d, column %d: %s", f.Line, f.Column, text)
	}
	return text
}

// Faults is the error for a program that cannot be read or fails a check. It
// holds every fault found, in the order of the source.
type Faults []Fault

// Error returns one line for each fault.
func (fs Faults) Error() string {
	lines := make([]string, len(fs))
	for i, f := range fs {
		lines[i] = f.Error()
	}
	return strings.Join(lines, "\n")
}
