package syntax

import (
	"reflect"
	"slices"

	"github.com/treelang/treelang/value"
)

// Equal reports whether a and b are the same tree, wherever their text stood.
// Literals compare as [value.Value.Equal] says.
func Equal(a, b Node) bool { return equal(a, b, false) }

// equal can ignore the order of a tool call's arguments, as the key of a memo does.
func equal(a, b element, anyOrder bool) bool {
	if a == b {
		return true
	}
	if reflect.TypeOf(a) != reflect.TypeOf(b) || reflect.ValueOf(a).IsNil() || reflect.ValueOf(b).IsNil() {
		return false
	}
	var roomA, roomB [maxFields]field
	return slices.EqualFunc(fieldsOf(roomA[:0], a), fieldsOf(roomB[:0], b), func(f, g field) bool {
		if f.count() != g.count() {
			return false
		}
		if anyOrder && f.rule&byName != 0 {
			return sameArguments(f, g)
		}
		for i := range f.count() {
			x, stepX := f.element(i)
			y, stepY := g.element(i)
			if stepX != stepY || !equal(x, y, anyOrder) {
				return false
			}
		}
		return sameData(f, g)
	})
}

func sameArguments(f, g field) bool {
	others := make(map[string]element, g.count())
	for i := range g.count() {
		e, s := g.element(i)
		others[s.key] = e
	}
	for i := range f.count() {
		if e, s := f.element(i); !equal(e, others[s.key], true) {
			return false
		}
	}
	return true
}

func sameData(f, g field) bool {
	switch at := f.at.(type) {
	case *value.Value:
		return at.Equal(*g.at.(*value.Value))
	case *bool:
		return *at == *g.at.(*bool)
	case *octets:
		return *at == *g.at.(*octets)
	}
	var roomF, roomG [1]string
	x, _ := f.texts(roomF[:0])
	y, _ := g.texts(roomG[:0])
	return slices.Equal(x, y)
}
