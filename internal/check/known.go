package check

import (
	"fmt"
	"strings"

	"github.com/treelang/treelang/internal/object"
	"github.com/treelang/treelang/internal/rt"
	"github.com/treelang/treelang/internal/schema"
	"github.com/treelang/treelang/internal/spell"
	"github.com/treelang/treelang/syntax"
	"github.com/treelang/treelang/tool"
	"github.com/treelang/treelang/value"
)

// Known is what is known of a value. The zero value is nothing.
type known struct {
	class *rt.Type
	// With a tool, the value is a part of its result, which schema describes. If class
	// is set too, the value is a list of such parts that the plan made.
	tool   *tool.Tool
	schema value.Value
}

func (c *checker) kind(k object.Kind) known { return known{class: c.Library.Kinds[k]} }

func (c *checker) literal(v value.Value) known {
	if c.gathering != nil {
		if text, ok := v.AsString(); ok {
			c.gathering.noteKey(text)
		}
	}
	return c.kind(object.Value(v).Kind())
}

func (c *checker) collection(kind syntax.CollectionKind) known {
	switch kind {
	case syntax.ListKind:
		return c.kind(object.KindList)
	case syntax.TupleKind:
		return c.kind(object.KindTuple)
	case syntax.SetKind:
		return c.kind(object.KindSet)
	case syntax.DictKind:
		return c.kind(object.KindDict)
	}
	return known{}
}

func (c *checker) listOf(item known) known {
	if item.class != nil {
		item = known{}
	}
	item.class = c.Library.Kinds[object.KindList]
	return item
}

// resultOf returns what is known of the part of t's result that a schema describes.
func (c *checker) resultOf(t *tool.Tool, part value.Value) known {
	if part.Kind() != value.KindObject || c.facts != nil && c.facts.reshapes {
		return known{}
	}
	return known{tool: t, schema: part}
}

// described returns the schema that k's own comes down to, through references and
// "or null", with its one type other than null. That is "" if it has none or several.
func (k known) described() (part value.Value, typeName string) {
	const maxSteps = 16
	part = k.schema
	for range maxSteps {
		if types, found := part.Lookup("type"); found {
			if name, ok := types.AsString(); ok {
				return part, name
			}
			name, _ := notNull(types, func(item value.Value) value.Value { return item }).AsString()
			return part, name
		}
		next, found := schema.Resolve(k.tool.OutputSchema, part)
		if !found {
			next = notNull(part.Get("anyOf"), func(item value.Value) value.Value { return item.Get("type") })
		}
		if part = next; part.IsNull() {
			break
		}
	}
	return part, ""
}

// notNull returns the only item of a list whose type is not "null", or else null.
func notNull(list value.Value, typeOf func(value.Value) value.Value) (only value.Value) {
	for _, item := range list.Items() {
		if name, _ := typeOf(item).AsString(); name != "null" {
			if !only.IsNull() {
				return value.Value{}
			}
			only = item
		}
	}
	return only
}

// classOf returns the type of the value, or nil. A result may also be None, which
// has no method and no field either.
func (c *checker) classOf(k known) *rt.Type {
	if k.class != nil || k.tool == nil {
		return k.class
	}
	switch _, name := k.described(); name {
	case "string":
		return c.Library.Kinds[object.KindStr]
	case "array":
		return c.Library.Kinds[object.KindList]
	case "object":
		return c.Library.Kinds[object.KindDict]
	}
	return nil
}

// itemOf returns what is known of each item of an iteration.
func (c *checker) itemOf(k known) known {
	if k.tool == nil {
		return known{}
	}
	if k.class != nil {
		return known{tool: k.tool, schema: k.schema}
	}
	switch part, name := k.described(); {
	case name == "object":
		return c.kind(object.KindStr)
	case name == "array" && part.Get("prefixItems").IsNull():
		return c.resultOf(k.tool, part.Get("items"))
	}
	return known{}
}

func (c *checker) index(n *syntax.Index) known {
	k := c.expr(n.Object)
	if key, ok := stringOf(n.Index); ok {
		return c.field(k, key, n, n.Index.Position(), true)
	}
	c.expr(n.Index)
	if k.tool == nil {
		return known{}
	}
	_, sliced := n.Index.(*syntax.Slice)
	position, _ := c.scalar(n.Index)
	switch class := c.classOf(k); {
	case class == c.Library.Kinds[object.KindList] && sliced:
		return c.listOf(c.itemOf(k))
	case class == c.Library.Kinds[object.KindList]:
		return c.itemOf(k)
	case class == c.Library.Kinds[object.KindDict] && (sliced || position.Kind() == value.KindInt) && c.suspect(sure):
		part, _ := k.described()
		c.fault(n, n.Index.Position(), codeUnknownField, fieldHint("", part),
			"this part of the result of %s is an object, not a list", k.tool.ID()).Tool = k.tool.ID()
	}
	return known{}
}

// field returns what is known of k[key], which is an error if strict and the key is missing.
func (c *checker) field(k known, key string, n syntax.Node, at syntax.Pos, strict bool) known {
	if k.tool == nil {
		if _, indexed := n.(*syntax.Index); indexed && k.class == c.Library.Kinds[object.KindStr] && c.suspect(sure) {
			c.fault(n, at, codeUnknownField, "a loop over an object gives its keys: loop over the list inside it, or use json.loads on text",
				"this value is a string, so it has no field %q", key)
		}
		return known{}
	}
	part, typeName := k.described()
	if k.class != nil {
		typeName = "array"
	}
	if typeName == "object" {
		if c.facts != nil && c.facts.stored[key] {
			return known{}
		}
		if sub, found := part.Get("properties").Lookup(key); found {
			return c.resultOf(k.tool, sub)
		}
		if !part.Get("additionalProperties").Equal(value.Bool(false)) || part.Get("patternProperties").Len() > 0 {
			return known{}
		}
	}
	if strict && (typeName == "object" || typeName == "array" || typeName == "string") && c.suspect(sure) {
		hint, what := fieldHint(key, part), "has no field"
		switch typeName {
		case "array":
			hint, what = "loop over it, or take an item by its number", "is a list, so it has no field"
		case "string":
			hint, what = "use the text as it is, or read it with json.loads", "is a string, so it has no field"
		}
		c.fault(n, at, codeUnknownField, hint, "this part of the result of %s %s %q", k.tool.ID(), what, key).Tool = k.tool.ID()
	}
	return known{}
}

func fieldHint(key string, part value.Value) string {
	var names []string
	for name := range part.Get("properties").Fields() {
		names = append(names, name)
	}
	if names == nil {
		return ""
	}
	return suggest(key, names) + "its fields are " + listed(names)
}

// suggest returns the start of a hint that names the nearest candidate, or "".
func suggest(name string, candidates []string) string {
	if near := spell.Nearest(name, candidates); near != "" {
		return fmt.Sprintf("did you mean %s? ", near)
	}
	return ""
}

func listed(names []string) string {
	const most = 30
	if len(names) > most {
		return strings.Join(names[:most], ", ") + ", …"
	}
	return strings.Join(names, ", ")
}
