// Package typing gives the modules whose members mean nothing when a plan runs.
package typing

import (
	"sync"

	"github.com/treelang/treelang/internal/object"
	"github.com/treelang/treelang/internal/rt"
	"github.com/treelang/treelang/internal/stdlib/modkit"
	"github.com/treelang/treelang/syntax"
)

// Module returns the module typing. Its usual names can also be indexed and
// joined, as in an alias of a type.
var Module = sync.OnceValue(func() *rt.Module {
	m := &rt.Module{
		Name: "typing", Anything: true, Constants: map[string]rt.Value{"TYPE_CHECKING": object.False},
		Funcs: []*rt.Func{
			modkit.Flag(rt.Shallow, modkit.Func("cast", "typ val", func(_ *rt.Env, args []rt.Value) (rt.Value, error) { return args[1], nil })),
			modkit.Func("TypeVar", "name *constraints **options", func(*rt.Env, []rt.Value) (rt.Value, error) { return anyForm, nil }),
		},
	}
	for _, name := range []string{
		"Annotated", "Any", "Callable", "Dict", "FrozenSet", "Generator", "Iterable", "Iterator",
		"List", "Literal", "Mapping", "Optional", "Sequence", "Set", "Tuple", "Type", "Union",
	} {
		m.Constants[name] = anyForm
	}
	return m
})

// Abstract returns the module collections.abc, whose names serve only as annotations.
var Abstract = sync.OnceValue(func() *rt.Module {
	return &rt.Module{Name: "collections.abc", Anything: true, Constants: Module().Constants}
})

// Future returns the module __future__.
var Future = sync.OnceValue(func() *rt.Module { return &rt.Module{Name: "__future__", Anything: true} })

type form struct{}

var anyForm = object.New(form{})

func (form) TypeName() string { return "annotation" }

func (form) Index(*rt.Env, rt.Value) (rt.Value, error) { return anyForm, nil }

func (form) Operate(_ *rt.Env, op syntax.Operator, _, _ rt.Value) (rt.Value, error) {
	if op == syntax.BitOr {
		return anyForm, nil
	}
	return object.Absent, nil
}
