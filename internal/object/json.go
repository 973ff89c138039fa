package object

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDigits bounds the decimal digits of an integer. Reading and writing them
// takes more than linear time.
const MaxDigits = 100_000

// MaxDepth bounds the nesting of JSON data.
const MaxDepth = 5000

// ErrTooDeep reports data nested past [MaxDepth], or data that holds itself.
var ErrTooDeep = fmt.Errorf("the value is nested deeper than the limit of %d levels, or holds itself", MaxDepth)

// ParseJSON reads one JSON value. Integers stay exact, 1 and 1.0 stay distinct,
// and objects keep their order. As in Python, the last of two equal keys wins.
func ParseJSON(data []byte) (Value, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	v, err := ReadJSON(dec)
	if errors.Is(err, io.EOF) {
		return None, io.ErrUnexpectedEOF
	}
	if err != nil {
		return None, err
	}
	if rest := bytes.TrimLeft(data[dec.InputOffset():], " \t\r\n"); len(rest) > 0 {
		return None, fmt.Errorf("more text after the JSON value, at offset %d", len(data)-len(rest))
	}
	return v, nil
}

// ReadJSON reads the next value of dec as [ParseJSON] does.
func ReadJSON(dec *jsontext.Decoder) (Value, error) {
	r := jsonReader{dec: dec}
	return r.value(0)
}

type jsonReader struct {
	dec   *jsontext.Decoder
	stack []Value   // the members of the open containers, so that each is allocated once
	keys  [32]Value // recent keys, which the records of a list repeat
}

func (r *jsonReader) value(depth int) (Value, error) {
	token, err := r.dec.ReadToken()
	if err != nil {
		return None, err
	}
	switch token.Kind() {
	case 'n':
		return None, nil
	case 't', 'f':
		return Bool(token.Bool()), nil
	case '"':
		return Str(token.String()), nil
	case '0':
		return ParseNumber(token.String())
	}
	if depth >= MaxDepth {
		return None, ErrTooDeep
	}
	isObject, start := token.Kind() == '{', len(r.stack)
	for kind := r.dec.PeekKind(); kind != '}' && kind != ']'; kind = r.dec.PeekKind() {
		var member Value
		if isObject && (len(r.stack)-start)%2 == 0 {
			member, err = r.key()
		} else {
			member, err = r.value(depth + 1)
		}
		if err != nil {
			return None, err
		}
		r.stack = append(r.stack, member)
	}
	if _, err := r.dec.ReadToken(); err != nil {
		return None, err
	}
	members := r.stack[start:]
	r.stack = r.stack[:start]
	if !isObject {
		return NewList(append([]Value(nil), members...)...), nil
	}
	d := NewDict(len(members) / 2)
	for i := 0; i < len(members); i += 2 {
		_ = d.Set(members[i], members[i+1]) // the key is a string
	}
	return d.AsDict(), nil
}

func (r *jsonReader) key() (Value, error) {
	quoted, err := r.dec.ReadValue()
	if err != nil {
		return None, err
	}
	name := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(name, '\\') >= 0 {
		name, _ = jsontext.AppendUnquote(nil, quoted) // it fails only to report a lone surrogate, which it replaces
	}
	recent := &r.keys[(len(quoted)*7+int(quoted[1])+int(quoted[len(quoted)-2])*3)%len(r.keys)]
	if !recent.IsStr() || recent.Str() != string(name) {
		*recent = Str(string(name))
	}
	return *recent, nil
}

// ParseNumber reads a number in JSON's syntax.
func ParseNumber(s string) (Value, error) {
	if strings.ContainsAny(s, ".eE") {
		f, err := strconv.ParseFloat(s, 64)
		if err != nil {
			return None, fmt.Errorf("the number %.40s is outside the range of a float", s)
		}
		return Float(f), nil
	}
	if n, err := strconv.ParseInt(s, 10, 64); err == nil {
		return Int(n), nil
	}
	if len(s) > MaxDigits {
		return None, fmt.Errorf("an integer has more than the limit of %d digits", MaxDigits)
	}
	n, ok := new(big.Int).SetString(s, 10)
	if !ok {
		return None, fmt.Errorf("%.40q is not a number", s)
	}
	return Big(n), nil
}

// AppendJSON appends JSON data in compact form. v holds only None, bools, finite
// numbers, strings, lists and dicts with string keys.
func AppendJSON(dst []byte, v Value) []byte { return appendJSON(dst, v, false) }

// AppendCanonical is [AppendJSON] with the keys of each object sorted.
func AppendCanonical(dst []byte, v Value) []byte { return appendJSON(dst, v, true) }

func appendJSON(dst []byte, v Value, sorted bool) []byte {
	switch v.Kind() {
	case KindBool:
		return strconv.AppendBool(dst, v.Bool())
	case KindInt:
		return strconv.AppendInt(dst, v.Int(), 10)
	case KindBig:
		return v.Big().Append(dst, 10)
	case KindFloat:
		return AppendFloat(dst, v.Float())
	case KindStr:
		dst, _ = jsontext.AppendQuote(dst, v.Str()) // strings are valid UTF-8
		return dst
	case KindList:
		dst = append(dst, '[')
		for i, item := range v.Items() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = appendJSON(dst, item, sorted)
		}
		return append(dst, ']')
	case KindDict:
		return appendObject(dst, v.Dict().entries, sorted)
	}
	return append(dst, "null"...)
}

func appendObject(dst []byte, entries []Entry, sorted bool) []byte {
	isHole := func(e Entry) bool { return e.Key.IsAbsent() }
	byKey := func(a, b Entry) int { return strings.Compare(a.Key.Str(), b.Key.Str()) }
	if slices.ContainsFunc(entries, isHole) {
		entries = slices.DeleteFunc(slices.Clone(entries), isHole)
	}
	if sorted && !slices.IsSortedFunc(entries, byKey) {
		entries = slices.SortedFunc(slices.Values(entries), byKey)
	}
	dst = append(dst, '{')
	for i, e := range entries {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(appendJSON(dst, e.Key, sorted), ':')
		dst = appendJSON(dst, e.Value, sorted)
	}
	return append(dst, '}')
}

// AppendFloat appends what Python's repr gives for f: the shortest text that
// reads back as the same float, never as an integer.
func AppendFloat(dst []byte, f float64) []byte {
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "nan"...)
	case math.IsInf(f, 1):
		return append(dst, "inf"...)
	case math.IsInf(f, -1):
		return append(dst, "-inf"...)
	case abs != 0 && (abs < 1e-4 || abs >= 1e16):
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.AppendFloat(dst, f, 'f', 1, 64)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}

// CopyData returns JSON data that shares no container with v.
func CopyData(v Value) Value {
	switch v.Kind() {
	case KindList:
		items := make([]Value, len(v.Items()))
		for i, item := range v.Items() {
			items[i] = CopyData(item)
		}
		return NewList(items...)
	case KindDict:
		d := v.Dict().Clone()
		for i := range d.entries {
			d.entries[i].Value = CopyData(d.entries[i].Value)
		}
		return d.AsDict()
	}
	return v
}
