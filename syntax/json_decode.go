package syntax

import (
	"encoding/base64"
	"fmt"
	"reflect"
	"slices"

	"github.com/treelang/treelang/value"
)

// A decoder builds nodes from JSON. It leaves out what it cannot build, and goes on.
type decoder struct {
	version Version
	path    Path
	faults  Faults
	broken  map[string]bool // the places that were left out
}

// decodeProgram builds and validates a program.
func decodeProgram(root *datum) (*Program, error) {
	if tree := root.get("tree"); tree != nil && root.get("type") == nil {
		root = tree
	}
	d := &decoder{version: V1}
	if given := root.get("schema_version"); given != nil {
		text, ok := given.str()
		if !ok {
			f := unknownVersion(given.pos, given.text)
			f.Message = `"schema_version" must be a string, such as "2.0"`
			return nil, Faults{f}
		}
		if d.version = Version(text); !d.version.known() {
			return nil, Faults{unknownVersion(given.pos, text)}
		}
	}
	p, _ := d.element(root, reflect.TypeFor[*Program]()).(*Program)
	if p != nil {
		p.Version = d.version
		if root.get("mode") == nil {
			p.Mode = Single
		}
		d.add(validate(p, false))
	}
	if err := d.faults.err(); err != nil {
		return nil, err
	}
	return p, nil
}

// add notes the faults of validation that do not just repeat the decoder's.
func (d *decoder) add(faults Faults) {
	for _, f := range faults {
		if !d.broken[f.Path] && len(d.faults) < maxFaults {
			d.faults = append(d.faults, f)
		}
	}
}

// report notes a fault at the current path, and that the place after more steps is left out.
func (d *decoder) report(at *datum, code, message, hint string, more ...step) {
	if len(d.faults) == maxFaults {
		return
	}
	f := faultAt(at.pos, code, message, hint)
	f.Path = d.path.String()
	d.faults = append(d.faults, f)
	if d.broken == nil {
		d.broken = map[string]bool{}
	}
	d.broken[append(d.path, more...).String()] = true
}

func (d *decoder) expect(ok bool, j *datum, want string) bool {
	if !ok {
		d.report(j, codeInvalid, "expected "+want+", found "+j.describe(), "")
	}
	return ok
}

func (d *datum) describe() string {
	switch d.text[0] {
	case '{':
		return "an object"
	case '[':
		return "a list"
	case '"':
		return "a string"
	case 't', 'f', 'n':
		return d.text
	}
	return "a number"
}

// element builds the node or part that a member of type t holds, or returns nil.
func (d *decoder) element(j *datum, t reflect.Type) element {
	isNode := t.Implements(reflect.TypeFor[Node]())
	if isNode {
		t = d.nodeType(j, t)
	}
	if t == nil || !d.expect(j.isObject(), j, "an object") {
		return nil
	}
	e := newElement(t, j.pos)
	var room [maxFields]field
	fields := d.version.fields(room[:0], e)
	for i := range j.members {
		m := &j.members[i]
		d.path = append(d.path, fieldStep(m.name))
		if k := slices.IndexFunc(fields, func(f field) bool { return f.name == m.name }); k >= 0 {
			d.field(fields[k], m)
		} else if m.name != "type" || !isNode {
			d.unknownField(e, fields, m)
		}
		d.path = d.path[:len(d.path)-1]
	}
	for _, f := range fields {
		if f.rule&(optional|defaulted) == 0 && j.get(f.name) == nil {
			d.report(j, codeMissing, fmt.Sprintf("%s lacks the field %q", describe(e), f.name), "", fieldStep(f.name))
		}
	}
	return e
}

func (d *decoder) unknownField(e element, fields []field, m *datum) {
	if len(d.faults) == maxFaults {
		return
	}
	var names []string
	for _, f := range fields {
		names = append(names, f.name)
	}
	hint := suggest(m.name, names)
	if _, root := e.(*Program); root && m.name == "definitions" {
		hint = schemaHint(&Definition{})
	}
	d.report(m, codeUnknown, fmt.Sprintf("%s has no field %.80q", describe(e), m.name), hint)
}

// nodeType returns the type of node that j names, if a member of type t can hold it.
func (d *decoder) nodeType(j *datum, t reflect.Type) reflect.Type {
	name, named := j.get("type").str()
	types, _ := nodeTypes()
	n := types[name]
	if n != nil && d.version.has(n) && fits(n, t) {
		return reflect.TypeOf(n)
	}
	if len(d.faults) == maxFaults {
		return nil
	}
	allowed := d.version.typesFor(t)
	switch {
	case !named && slices.Contains(allowed, "literal"):
		d.report(j, codeNodeType, `expected a node with a "type", found `+j.describe(), `write data as {"type": "literal", "value": …}`)
	case !named:
		d.report(j, codeNodeType, `expected a node with a "type", found `+j.describe(), suggest("", allowed))
	case n == nil:
		d.report(j, codeNodeType, fmt.Sprintf("the node type %.80q is unknown", name), suggest(name, allowed))
	case !d.version.has(n):
		d.report(j, codeNodeType, fmt.Sprintf("schema %s has no %q node", d.version, name), schemaHint(n)+"; here, "+suggest("", allowed))
	default:
		d.report(j, codeNodeType, fmt.Sprintf("a %q node cannot stand here", name), suggest("", allowed))
	}
	return nil
}

// field fills f from j. The last step of the path names f.
func (d *decoder) field(f field, j *datum) {
	last := len(d.path) - 1
	switch member := f.member(); {
	case j.isNull() && f.rule&optional != 0:
	case f.rule&byName != 0:
		if !d.expect(j.isObject(), j, "an object of named arguments") {
			return
		}
		arguments := f.at.(*[]*Argument)
		for i := range j.members {
			m := &j.members[i]
			d.path[last].index, d.path[last].key = keyed, m.name
			e, _ := d.element(m, reflect.TypeFor[Expr]()).(Expr)
			*arguments = append(*arguments, &Argument{Pos: m.pos, Name: m.name, Value: e})
		}
	case member.Kind() == reflect.Slice:
		if !d.expect(j.isList(), j, "a list") || len(j.members) == 0 {
			return
		}
		member.Set(reflect.MakeSlice(member.Type(), len(j.members), len(j.members)))
		for i := range j.members {
			d.path[last].index = i
			d.store(member.Index(i), &j.members[i])
		}
	default:
		d.store(member, j)
	}
}

func (d *decoder) store(member reflect.Value, j *datum) {
	switch member.Kind() {
	case reflect.Struct:
		v, err := value.Parse([]byte(j.text))
		if err != nil {
			d.report(j, codeInvalid, err.Error(), "")
		}
		*member.Addr().Interface().(*value.Value) = v
	case reflect.Bool:
		member.SetBool(d.expect(j.text == "true" || j.text == "false", j, "true or false") && j.text == "true")
	case reflect.String:
		text, ok := j.str()
		if d.expect(ok, j, "a string") && member.Type() == reflect.TypeFor[octets]() {
			data, err := base64.StdEncoding.DecodeString(text)
			d.expect(err == nil, j, "base64")
			text = string(data)
		}
		member.SetString(text)
	default:
		if e := d.element(j, member.Type()); e != nil {
			member.Set(reflect.ValueOf(e))
		}
	}
}
