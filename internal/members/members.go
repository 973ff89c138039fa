// Package members answers what x.name can be when the type of x is not known.
package members

import (
	"maps"
	"slices"
	"sync"

	"github.com/treelang/treelang/internal/object"
	"github.com/treelang/treelang/internal/rt"
)

// An Index holds the attributes of every type and module of a library.
type Index struct {
	methods map[string][]*rt.Func
	values  map[string][]object.Value
	fields  map[string]bool
	hints   map[string]string
	seen    map[*rt.Type]bool
}

var indexes sync.Map // of *rt.Library to func() *Index

// Of returns the index of a library. The first call loads every module.
func Of(library *rt.Library) *Index {
	load, found := indexes.Load(library)
	if !found {
		load, _ = indexes.LoadOrStore(library, sync.OnceValue(func() *Index { return build(library) }))
	}
	return load.(func() *Index)()
}

func build(library *rt.Library) *Index {
	x := &Index{
		methods: map[string][]*rt.Func{}, values: map[string][]object.Value{},
		fields: map[string]bool{}, hints: map[string]string{}, seen: map[*rt.Type]bool{},
	}
	for _, t := range library.Kinds {
		x.addType(t)
	}
	for _, name := range slices.Sorted(maps.Keys(library.Modules)) {
		m := library.Modules[name]()
		x.addModule(m)
		for _, member := range m.Names() {
			v, _ := m.Member(member)
			x.values[member] = append(x.values[member], v)
		}
	}
	x.addModule(library.Builtins)
	return x
}

func (x *Index) addModule(m *rt.Module) {
	maps.Copy(x.hints, m.Hints)
	for _, t := range slices.Concat(m.Types, m.Unlisted) {
		x.addType(t)
	}
}

func (x *Index) addType(t *rt.Type) {
	for ; t != nil && !x.seen[t]; t = t.Base {
		x.seen[t] = true
		for _, m := range t.Methods {
			x.methods[m.Name] = append(x.methods[m.Name], m)
		}
		for _, name := range t.Fields {
			x.fields[name] = true
		}
		if t.Statics == nil {
			continue
		}
		for name := range t.Statics() {
			v, _ := t.Static(name)
			x.values[name] = append(x.values[name], v)
		}
	}
}

// Methods returns the methods of that name, of all types.
func (x *Index) Methods(name string) []*rt.Func { return x.methods[name] }

// Values returns the members of modules, and the attributes of types themselves,
// that have that name.
func (x *Index) Values(name string) []object.Value { return x.values[name] }

// IsField reports whether the instances of some type have a data attribute of that name.
func (x *Index) IsField(name string) bool { return x.fields[name] }

// MethodNames returns the name of every method, sorted.
func (x *Index) MethodNames() []string { return slices.Sorted(maps.Keys(x.methods)) }

// Hint returns what to write in place of a name that is left out on purpose, or "".
func (x *Index) Hint(name string) string { return x.hints[name] }
