package treelang

import (
	"errors"
	"fmt"

	"github.com/treelang/treelang/tool"
)

// The kinds of [Error], for [errors.Is]. A cancelled run matches its context's
// error instead. A program that fails its check gives [syntax.Faults].
var (
	ErrLimit   = errors.New("a limit was met")
	ErrTool    = errors.New("a tool failed")
	ErrProgram = errors.New("the program raised an error")
	ErrPolicy  = errors.New("the policy refused a call")
	ErrInDoubt = errors.New("a write is in doubt")
	ErrAborted = errors.New("the run was aborted") // by a journal, a fixture or a confirmation that failed
)

// An Error says why and where a run failed.
type Error struct {
	Kind    error  // one of this package's Err variables, or the context's error
	Message string // may hold data of the run
	// Redacted is Message without anything that came from a tool, but for the names
	// of fields and types: the form to show a model that must not see results.
	Redacted string
	Class    string     // the exception's class, such as "KeyError", if the program could have caught it
	Limit    string     // the limit's name, such as "tool_calls"
	Call     *tool.Call // the call that failed or was refused, if any
	Stack    []Frame    // innermost first; a deep one keeps its two ends
	Cause    error      // what a tool, a journal or a confirmation returned, if anything
}

// A Frame is a place in a program.
type Frame struct {
	Function     string // empty at the top level
	Program      string // the name of the program that was called as a tool; empty in the outermost one
	Path         string // a JSON Pointer, for a program that came as a tree
	Line, Column int    // zero if the program has no source text
}

// Where returns the innermost place in the outermost program, or the zero Frame.
func (e *Error) Where() Frame {
	for _, f := range e.Stack {
		if f.Program == "" {
			return f
		}
	}
	return Frame{}
}

// Error returns the place and the message.
func (e *Error) Error() string {
	switch at := e.Where(); {
	case at.Path != "":
		return at.Path + ": " + e.Message
	case at.Line > 0:
		return fmt.Sprintf("line %d, column %d: %s", at.Line, at.Column, e.Message)
	}
	return e.Message
}

// Unwrap returns the kind and the cause.
func (e *Error) Unwrap() []error {
	if e.Cause == nil {
		return []error{e.Kind}
	}
	return []error{e.Kind, e.Cause}
}
