package syntax

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Walk calls visit for n and, if it returns true, walks each child of n in the
// order of [Children].
func Walk(n Node, visit func(Node) bool) {
	var descend func(Node) bool
	descend = func(n Node) bool {
		if visit(n) {
			eachChild(n, descend)
		}
		return true
	}
	descend(n)
}

// Children yields the nodes directly below n, in the order of their JSON fields.
// It goes through the parts that are not nodes, such as an [Argument] or a
// [Handler], and leaves out what is nil.
func Children(n Node) iter.Seq[Node] {
	return func(yield func(Node) bool) { eachChild(n, yield) }
}

func eachChild(parent element, yield func(Node) bool) bool {
	switch n := parent.(type) { // most of the nodes of a plan, without their tables of fields
	case *Literal, *Variable:
		return true
	case *Index:
		return (n.Object == nil || yield(n.Object)) && (n.Index == nil || yield(n.Index))
	case *Apply:
		return (n.Callee == nil || yield(n.Callee)) &&
			!slices.ContainsFunc(n.Arguments, func(a *Argument) bool { return a != nil && a.Value != nil && !yield(a.Value) })
	}
	var room [maxFields]field
	for _, f := range fieldsOf(room[:0], parent) {
		for i := range f.count() {
			e, _ := f.element(i)
			if n, ok := e.(Node); ok && !yield(n) || !ok && e != nil && !eachChild(e, yield) {
				return false
			}
		}
	}
	return true
}

// A Path leads from a root to a node. One that is passed to a callback is valid
// only until the callback returns: keep its String.
type Path []step

type step struct {
	field string
	index int // in the list that field holds, or noIndex, or keyed
	key   string
}

const (
	noIndex = -1
	keyed   = -2
)

// String returns p as a JSON Pointer.
func (p Path) String() string {
	var b strings.Builder
	for _, s := range p {
		b.WriteByte('/')
		b.WriteString(escapePointer(s.field))
		switch s.index {
		case noIndex:
		case keyed:
			b.WriteString("/" + escapePointer(s.key))
		default:
			b.WriteString("/" + strconv.Itoa(s.index))
		}
	}
	return b.String()
}

func escapePointer(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(name, "~", "~0"), "/", "~1")
}

// WalkPaths is [Walk] with the path from n to each node.
func WalkPaths(n Node, visit func(Node, Path) bool) {
	walkPaths(n, make(Path, 0, 32), visit)
}

func walkPaths(e element, path Path, visit func(Node, Path) bool) {
	if n, ok := e.(Node); ok && !visit(n, path) {
		return
	}
	path = path.withRoom()
	var room [maxFields]field
	for _, f := range fieldsOf(room[:0], e) {
		for i := range f.count() {
			if child, s := f.element(i); child != nil {
				walkPaths(child, append(path, s), visit)
			}
		}
	}
}

// withRoom returns p with space for a step, so that each child does not copy it.
func (p Path) withRoom() Path { return append(p, step{})[:len(p)] }

// Pointer returns the JSON Pointer of the first place where n is in root, or ""
// if there is none.
func Pointer(root *Program, n Node) string { return Pointers(root, n)[n] }

// Pointers is [Pointer] for many nodes, in one walk.
func Pointers(root *Program, nodes ...Node) map[Node]string {
	wanted := make(map[Node]bool, len(nodes))
	for _, n := range nodes {
		wanted[n] = true
	}
	found := make(map[Node]string, len(wanted))
	WalkPaths(root, func(n Node, path Path) bool {
		if wanted[n] {
			found[n] = path.String()
			delete(wanted, n)
		}
		return len(wanted) > 0
	})
	return found
}
