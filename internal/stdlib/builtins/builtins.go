// Package builtins holds Python's built-in functions, and the methods of its
// built-in types.
package builtins

import (
	"sync"

	"github.com/treelang/treelang/internal/object"
	"github.com/treelang/treelang/internal/rt"
)

// Module returns the names that every plan starts with.
func Module() *rt.Module { return &rt.Module{Name: "builtins"} }

// Kinds returns the type of each built-in kind of value.
func Kinds() [object.KindObject]*rt.Type { return kinds() }

// Type returns the type of one kind, such as the base of a subclass of dict.
func Type(kind object.Kind) *rt.Type { return kinds()[kind] }

var kinds = sync.OnceValue(func() [object.KindObject]*rt.Type {
	integer := &rt.Type{Name: "int"}
	return [...]*rt.Type{
		{Name: "NoneType"}, {Name: "bool", Base: integer}, integer, integer, {Name: "float"}, {Name: "str"},
		{Name: "bytes"}, {Name: "list"}, {Name: "tuple"}, {Name: "dict"}, {Name: "set"}, {Name: "frozenset"},
	}
})
