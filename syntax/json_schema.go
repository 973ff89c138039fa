package syntax

import (
	"reflect"
	"strings"

	"github.com/treelang/treelang/value"
)

// Schema returns the JSON Schema (2020-12) of programs of a version, indented as
// by [JSON]. It describes their shape; [Validate] has the rules that a JSON Schema
// cannot state, such as that a called function exists.
func Schema(version Version) ([]byte, error) {
	if !version.known() {
		return nil, Faults{unknownVersion(Pos{}, string(version))}
	}
	b := &schemaBuilder{version: version, defined: map[string]int{}}
	program := b.object(&Program{})
	head := members{}.text("$schema", "https://json-schema.org/draft/2020-12/schema").text("title", "Treelang program, schema "+string(version))
	e := encoder{indent: true}
	e.data(append(head, program...).with("$defs", b.defs.value()).value())
	return e.out, nil
}

// members builds a JSON object.
type members []value.Field

func (m members) with(name string, v value.Value) members {
	return append(m, value.Field{Name: name, Value: v})
}
func (m members) text(name, s string) members { return m.with(name, value.String(s)) }
func (m members) value() value.Value          { return value.Object(m...) }

func typed(name string) members { return members{}.text("type", name) }

func textList(texts []string) value.Value {
	items := make([]value.Value, len(texts))
	for i, text := range texts {
		items[i] = value.String(text)
	}
	return value.List(items...)
}

type schemaBuilder struct {
	version Version
	defs    members
	defined map[string]int
}

const identifierPattern = "^[A-Za-z_][A-Za-z0-9_]*$"

func (b *schemaBuilder) object(e element) members {
	var properties members
	var required []string
	if n, ok := e.(Node); ok {
		properties, required = properties.with("type", typed("string").text("const", n.Type()).value()), []string{"type"}
	}
	for _, f := range b.version.fields(nil, e) {
		schema := b.field(e, f)
		if f.rule&optional != 0 {
			schema = members{}.with("anyOf", value.List(schema.value(), typed("null").value()))
		}
		properties = properties.with(f.name, schema.value())
		if f.rule&(optional|defaulted) == 0 || f.name == "schema_version" && b.version != V1 {
			required = append(required, f.name)
		}
	}
	return typed("object").with("properties", properties.value()).with("required", textList(required)).with("additionalProperties", value.Bool(false))
}

func (b *schemaBuilder) field(e element, f field) members {
	t := f.member().Type()
	switch {
	case f.rule&byName != 0:
		schema := typed("object").with("additionalProperties", b.ref(reflect.TypeFor[Expr]()).value())
		if f.rule&identifier != 0 {
			schema = schema.with("propertyNames", members{}.text("pattern", identifierPattern).value())
		}
		return schema
	case t.Kind() == reflect.Slice:
		schema := typed("array").with("items", b.single(e, f, t.Elem()).value())
		if f.rule&nonEmpty != 0 {
			schema = schema.with("minItems", value.Int(1))
		}
		return schema
	}
	return b.single(e, f, t)
}

func (b *schemaBuilder) single(e element, f field, t reflect.Type) members {
	switch allowed := choices(e, f.name); {
	case t.Kind() == reflect.Struct:
		return members{}.text("description", "Any JSON value.")
	case t.Kind() == reflect.Bool:
		return typed("boolean")
	case t.Kind() != reflect.String:
		return b.ref(t)
	case t == reflect.TypeFor[Version]():
		return typed("string").text("const", string(b.version))
	case t == reflect.TypeFor[octets]():
		return typed("string").text("contentEncoding", "base64")
	case allowed != nil:
		return typed("string").with("enum", textList(allowed))
	case f.rule&identifier != 0:
		return typed("string").text("pattern", identifierPattern)
	case f.rule&(nonEmpty|planName) != 0:
		return typed("string").with("minLength", value.Int(1))
	}
	return typed("string")
}

// ref refers to the definition of a node, a part or a kind of node, adding it at first use.
func (b *schemaBuilder) ref(t reflect.Type) members {
	var e element
	name := map[reflect.Type]string{reflect.TypeFor[Expr](): "any_expression", reflect.TypeFor[Stmt](): "any_statement"}[t]
	if name == "" {
		e, name = newElement(t, Pos{}), strings.ToLower(t.Elem().Name())
		if n, ok := e.(Node); ok {
			name = n.Type()
		}
	}
	if _, ok := b.defined[name]; !ok {
		b.defined[name], b.defs = len(b.defs), b.defs.with(name, value.Value{})
		var schema members
		if e != nil {
			schema = b.object(e)
		} else {
			schema = b.union(t)
		}
		b.defs[b.defined[name]].Value = schema.value()
	}
	return members{}.text("$ref", "#/$defs/"+name)
}

func (b *schemaBuilder) union(t reflect.Type) members {
	types, _ := nodeTypes()
	var options []value.Value
	for _, name := range b.version.typesFor(t) {
		options = append(options, b.ref(reflect.TypeOf(types[name])).value())
	}
	return members{}.with("anyOf", value.List(options...))
}
