package syntax

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// A datum is a JSON value with its place in the text. A node's "type" may come
// after its fields, so the text is read into data before any node is built.
type datum struct {
	pos     Pos
	text    string // as written
	name    string // if it is a member of an object
	members []datum
}

func (d *datum) isObject() bool { return d.text[0] == '{' }
func (d *datum) isList() bool   { return d.text[0] == '[' }
func (d *datum) isNull() bool   { return d.text == "null" }

func (d *datum) get(name string) *datum {
	if d != nil && d.isObject() {
		for i := range d.members {
			if d.members[i].name == name {
				return &d.members[i]
			}
		}
	}
	return nil
}

// str returns the content of a string.
func (d *datum) str() (string, bool) {
	if d == nil || d.text[0] != '"' {
		return "", false
	}
	return unquote(d.text), true
}

func unquote(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // the decoder has checked it
	return string(text)
}

type jsonReader struct {
	src    string
	dec    *jsontext.Decoder
	lists  lists[datum]
	offset int // up to which pos has been counted
	pos    Pos
}

// readJSON reads text that is exactly one JSON value, with no key twice.
func readJSON(src string) (*datum, Faults) {
	r := &jsonReader{src: src, dec: jsontext.NewDecoder(strings.NewReader(src)), pos: Pos{1, 1}}
	d, err := r.datum()
	if err != nil {
		return nil, Faults{r.fault(err)}
	}
	if rest := strings.TrimLeft(src[r.dec.InputOffset():], " \t\n"); rest != "" {
		return nil, Faults{faultAt(r.posAt(len(src)-len(rest)), codeJSON, "the JSON is followed by more text", "a file holds one program")}
	}
	return &d, nil
}

func (r *jsonReader) fault(err error) Fault {
	offset, cause := len(r.src), err
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, cause = min(int(e.ByteOffset), len(r.src)), e.Err
	}
	pos, hint := r.posAt(offset), ""
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return faultAt(pos, codeJSON, "the JSON ends too early", "close every bracket and string")
	case errors.Is(err, jsontext.ErrDuplicateName):
		key, _ := jsontext.NewDecoder(strings.NewReader(r.src[offset:])).ReadValue()
		return faultAt(pos, codeJSON, "the JSON has the duplicate key "+key.String(), "keep one")
	case strings.Contains(cause.Error(), "max depth"):
		return tooDeep(pos)
	case offset < len(r.src) && strings.IndexByte(",}]/'", r.src[offset]) >= 0:
		hint = "JSON has no comments, single quotes or trailing commas"
	}
	return faultAt(pos, codeJSON, "the JSON is malformed: "+cause.Error(), hint)
}

// posAt returns the position of an offset no less than the last one.
func (r *jsonReader) posAt(offset int) Pos {
	passed := r.src[r.offset:max(offset, r.offset)]
	r.offset += len(passed)
	if i := strings.LastIndexByte(passed, '\n'); i >= 0 {
		r.pos = Pos{r.pos.Line + int32(strings.Count(passed, "\n")), 1}
		passed = passed[i+1:]
	}
	r.pos.Column += int32(utf8.RuneCountInString(passed))
	return r.pos
}

// whole reads a value without looking at its members.
func (r *jsonReader) whole() (datum, error) {
	raw, err := r.dec.ReadValue()
	if err != nil {
		return datum{}, err
	}
	end := int(r.dec.InputOffset())
	return datum{pos: r.posAt(end - len(raw)), text: r.src[end-len(raw) : end]}, nil
}

func (r *jsonReader) datum() (datum, error) {
	kind := r.dec.PeekKind()
	if kind != '{' && kind != '[' {
		return r.whole()
	}
	if _, err := r.dec.ReadToken(); err != nil {
		return datum{}, err
	}
	start, first, literal := int(r.dec.InputOffset())-1, r.lists.open(), false
	d := datum{pos: r.posAt(start)}
	for next := r.dec.PeekKind(); next != '}' && next != ']'; next = r.dec.PeekKind() {
		member, err := r.member(kind == '{', literal)
		if err != nil {
			return datum{}, err
		}
		literal = literal || member.name == "type" && (member.text == `"literal"` || member.text == `"value"`)
		r.lists.push(member)
	}
	_, err := r.dec.ReadToken()
	d.text, d.members = r.src[start:r.dec.InputOffset()], r.lists.close(first)
	return d, err
}

// member reads an item or a field. The value of a literal is kept as text.
func (r *jsonReader) member(named, inLiteral bool) (d datum, err error) {
	name := ""
	if named {
		if d, err = r.whole(); err != nil {
			return d, err
		}
		name = unquote(d.text)
	}
	if inLiteral && name == "value" {
		d, err = r.whole()
	} else {
		d, err = r.datum()
	}
	d.name = name
	return d, err
}
