package mcptool

import (
	"math/big"
	"strings"

	"github.com/treelang/treelang/syntax"
	"github.com/treelang/treelang/value"
)

// decodeResult gives the value that a program sees for a whole MCP result.
func decodeResult(result value.Value, wrapped bool) value.Value {
	if structured := result.Get("structuredContent"); !structured.IsNull() {
		if inner, ok := structured.Lookup("result"); ok && wrapped {
			return inner
		}
		return structured
	}
	content := result.Get("content")
	for _, block := range content.Items() {
		if text(block, "type") != "text" {
			return content
		}
	}
	var values []value.Value
	for _, block := range content.Items() {
		values = append(values, decodeText(block.Get("text")))
	}
	switch len(values) {
	case 0:
		return value.Value{}
	case 1:
		return values[0]
	}
	return value.List(values...)
}

// decodeText reads a text as JSON, else as a Python literal, else leaves it.
func decodeText(v value.Value) value.Value {
	s, _ := v.AsString()
	s = strings.TrimSpace(s)
	if !mayBeLiteral(s) {
		return v
	}
	if decoded, err := value.Parse([]byte(s)); err == nil {
		return decoded
	}
	if decoded, ok := pythonLiteral(s); ok {
		return decoded
	}
	return v
}

// mayBeLiteral spares prose the two parsers.
func mayBeLiteral(s string) bool {
	for _, word := range []string{"true", "false", "null", "True", "False", "None"} {
		if strings.HasPrefix(s, word) {
			return true
		}
	}
	return s != "" && strings.IndexByte(`{[("'+-.0123456789`, s[0]) >= 0
}

// pythonLiteral reads what Python's repr writes for JSON-like data. A tuple gives
// a list. Sets and bytes have no value here, so a text with one stays text.
func pythonLiteral(s string) (value.Value, bool) {
	if !onlyLiteralTokens(s) {
		return value.Value{}, false
	}
	program, err := syntax.ParsePlan(s)
	if err != nil || len(program.Body) != 1 {
		return value.Value{}, false
	}
	return literal(program.Body[0])
}

// onlyLiteralTokens refuses what the parser of plans would drop without a trace:
// outside of quotes, a comment, a semicolon or "await".
func onlyLiteralTokens(s string) bool {
	var quote byte
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case quote == 0 && (c == '#' || c == ';' || c == 'w'):
			return false
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case c == '\\':
			i++
		case c == quote:
			quote = 0
		}
	}
	return true
}

func literal(e syntax.Expr) (value.Value, bool) {
	switch e := e.(type) {
	case *syntax.Block:
		if len(e.Body) == 1 {
			if only, ok := e.Body[0].(*syntax.ExprStmt); ok {
				return literal(only.Value)
			}
		}
	case *syntax.Literal:
		return e.Value, true
	case *syntax.Unary:
		if number, ok := e.Operand.(*syntax.Literal); ok && (e.Op == syntax.Add || e.Op == syntax.Sub) {
			return signed(number.Value, e.Op == syntax.Sub)
		}
	case *syntax.Collection:
		if e.Kind != syntax.SetKind {
			return literalList(e.Items)
		}
	case *syntax.Dict:
		return literalDict(e.Entries)
	}
	return value.Value{}, false
}

func signed(number value.Value, negative bool) (value.Value, bool) {
	if !negative {
		return number, number.Kind() == value.KindInt || number.Kind() == value.KindFloat
	}
	if n, ok := number.AsBigInt(); ok {
		return value.BigInt(new(big.Int).Neg(n)), true
	}
	f, ok := number.AsFloat()
	return value.Float(-f), ok
}

func literalList(items []syntax.Expr) (_ value.Value, ok bool) {
	values := make([]value.Value, len(items))
	for i, item := range items {
		if values[i], ok = literal(item); !ok {
			return value.Value{}, false
		}
	}
	return value.List(values...), true
}

// literalDict writes keys that are not strings as Python's json.dumps does.
func literalDict(entries []*syntax.Entry) (value.Value, bool) {
	fields := make([]value.Field, len(entries))
	for i, entry := range entries {
		key, keyOK := literal(entry.Key)
		v, ok := literal(entry.Value)
		if !keyOK || !ok || key.Kind() == value.KindList || key.Kind() == value.KindObject {
			return value.Value{}, false
		}
		name, isString := key.AsString()
		if !isString {
			name = key.String()
		}
		fields[i] = value.Field{Name: name, Value: v}
	}
	return value.Object(fields...), true
}
