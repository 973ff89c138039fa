package syntax

import (
	"cmp"
	"fmt"
	"slices"
)

// The limits on a program. Within them, a pass over a tree may recurse.
const (
	// MaxSize bounds the text of a program, in bytes.
	MaxSize = 64 << 20
	// MaxDepth bounds the nesting of nodes. Each link of a chain such as a + b + c
	// or if, elif, elif is one level.
	MaxDepth = 3200
)

// maxFaults bounds the faults that are reported at once.
const maxFaults = 100

// The values of [Fault.Code] that this package gives.
const (
	codeEncoding    = "encoding"
	codeTooLarge    = "too_large"
	codeTooDeep     = "too_deep"
	codeSyntax      = "syntax"
	codeUnsupported = "unsupported_syntax"
	codeJSON        = "invalid_json"
	codeNodeType    = "invalid_node_type"
	codeUnknown     = "unknown_field"
	codeMissing     = "missing_field"
	codeInvalid     = "invalid_field"
	codeDuplicate   = "duplicate_name"
	codeUnbound     = "unbound_variable"
	codeNoFunction  = "unknown_function"
	codeArity       = "wrong_arity"
	codeMemo        = "invalid_memo"
	codeLambda      = "invalid_lambda"
	codeConvert     = "not_convertible"
)

func faultAt(pos Pos, code, message, hint string) Fault {
	return Fault{Code: code, Message: message, Hint: hint, Line: int(pos.Line), Column: int(pos.Column)}
}

func tooDeep(pos Pos) Fault {
	return faultAt(pos, codeTooDeep, fmt.Sprintf("the program is nested deeper than the limit of %d levels", MaxDepth),
		"split it into several statements or functions")
}

// err returns fs in the order of the source, or nil if there are none.
func (fs Faults) err() error {
	if len(fs) == 0 {
		return nil
	}
	slices.SortStableFunc(fs, func(a, b Fault) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return fs
}
