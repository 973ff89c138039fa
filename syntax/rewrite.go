package syntax

import (
	"fmt"
	"reflect"
)

// Rewrite returns root with each node replaced by what replace returns for it,
// innermost first. A node reaches replace with its children already rewritten,
// and with its path in the original. Root is never changed: a node is copied if
// something below it is replaced, and shared if not.
//
// Rewrite panics if replace returns a node that cannot stand in that place, such
// as a statement for an expression.
func Rewrite[N Node](root N, replace func(Node, Path) Node) N {
	var rewrite func(Node, Path) Node
	rewrite = func(n Node, path Path) Node { return replace(RewriteChildren(n, path, rewrite), path) }
	return rewrite(root, make(Path, 0, 32)).(N)
}

// RewriteChildren is one level of [Rewrite], for a pass that steers its own
// descent. It returns n, which is at path, with each of its [Children] replaced,
// or n itself if replace returned them all as they were.
func RewriteChildren[N Node](n N, path Path, replace func(Node, Path) Node) N {
	return rewriteFields(n, path, replace).(N)
}

// Clone returns a copy of root that shares no node with it, and in which no node
// stands twice. A part that holds no node, such as a plain [Param], is shared.
func Clone[N Node](root N) N {
	return Rewrite(root, func(n Node, _ Path) Node {
		for range Children(n) {
			return n // it was copied when its children were
		}
		return shallowCopy(n).(Node)
	})
}

func rewriteFields(parent element, path Path, replace func(Node, Path) Node) element {
	path = path.withRoom()
	result := parent
	var room [maxFields]field
	for k, f := range fieldsOf(room[:0], parent) {
		var own reflect.Value // field k of the copy, once it has its own list
		for i := range f.count() {
			old, s := f.element(i)
			if old == nil {
				continue
			}
			var now element
			if n, ok := old.(Node); ok {
				now = replace(n, append(path, s))
			} else {
				now = rewriteFields(old, append(path, s), replace)
			}
			if now == old {
				continue
			}
			if result == parent {
				result = shallowCopy(parent)
			}
			if !own.IsValid() {
				own = detach(result, k)
			}
			store(own, i, f.rule, now)
		}
	}
	return result
}

func shallowCopy(e element) element {
	original := reflect.ValueOf(e).Elem()
	c := reflect.New(original.Type())
	c.Elem().Set(original)
	return c.Interface().(element)
}

// detach returns field k of e, having copied it if it is a list.
func detach(e element, k int) reflect.Value {
	var room [maxFields]field
	member := reflect.ValueOf(fieldsOf(room[:0], e)[k].at).Elem()
	if member.Kind() == reflect.Slice {
		list := reflect.MakeSlice(member.Type(), member.Len(), member.Len())
		reflect.Copy(list, member)
		member.Set(list)
	}
	return member
}

// store makes e element i of a member that detach returned.
func store(member reflect.Value, i int, r rule, e element) {
	if member.Kind() == reflect.Slice {
		member = member.Index(i)
	}
	if r&byName != 0 {
		argument := *member.Interface().(*Argument)
		member.Set(reflect.ValueOf(&argument))
		member = reflect.ValueOf(&argument.Value).Elem()
	}
	switch v := reflect.ValueOf(e); {
	case e == nil:
		member.SetZero()
	case v.Type() == member.Type() || fits(e, member.Type()):
		member.Set(v)
	default:
		panic(fmt.Sprintf("syntax: a rewrite put a %T where a %s belongs", e, member.Type()))
	}
}

// fits reports whether a member of type t can hold e.
func fits(e element, t reflect.Type) (ok bool) {
	switch t {
	case reflect.TypeFor[Expr]():
		_, ok = e.(Expr)
	case reflect.TypeFor[Stmt]():
		_, ok = e.(Stmt)
	default:
		ok = reflect.TypeOf(e) == t
	}
	return ok
}
