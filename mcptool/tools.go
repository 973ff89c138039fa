package mcptool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/treelang/treelang/internal/schema"
	"github.com/treelang/treelang/tool"
	"github.com/treelang/treelang/value"
)

const (
	maxListing = 64 << 20 // bytes in one page of tools
	maxPages   = 10_000
)

// listTools reads the definitions on every page. It leaves out only those without
// a name, and the repeats of a name, since no call could reach them.
func (l *link) listTools(ctx context.Context) ([]value.Value, error) {
	var listed []value.Value
	names, cursors := map[string]bool{}, map[string]bool{}
	for cursor := ""; !cursors[cursor]; {
		if cursors[cursor] = true; len(cursors) > maxPages {
			return nil, fmt.Errorf("its tool list has more than the limit of %d pages", maxPages)
		}
		out := l.tap.exchange(ctx, methodList, func(ctx context.Context) error {
			_, err := l.session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
			return err
		})
		if methodNotFound(out.err) {
			break // it offers only prompts or resources
		}
		if out.err != nil {
			return nil, fmt.Errorf("listing its tools: %w", out.err)
		}
		for _, definition := range out.result.Get("tools").Items() {
			name := text(definition, "name")
			if name == "" || names[name] {
				l.server.warn(l.server.fault(fmt.Errorf("a tool is left out, since its name %q is empty or listed twice", name), nil))
				continue
			}
			names[name] = true
			listed = append(listed, definition)
		}
		cursor = text(out.result, "nextCursor")
	}
	return listed, nil
}

func (u *upstream) newTool(definition value.Value) *tool.Tool {
	name, hints := text(definition, "name"), definition.Get("annotations")
	output, wrapped := schema.Unwrap(objectOrNull(definition.Get("outputSchema")))
	t := &tool.Tool{
		Server:         u.Name,
		Name:           name,
		Description:    cmp.Or(text(definition, "description"), text(definition, "title"), text(hints, "title")),
		InputSchema:    objectOrNull(definition.Get("inputSchema")),
		OutputSchema:   output,
		MaxConcurrency: u.MaxConcurrency,
	}
	if !u.Untrusted && isTrue(hints, "readOnlyHint") {
		t.Effects |= tool.ReadOnly
	}
	if !u.Untrusted && isTrue(hints, "idempotentHint") {
		t.Effects |= tool.Idempotent
	}
	t.CallRaw = func(ctx context.Context, args tool.Args) (value.Value, error) {
		result, err := u.call(ctx, name, args)
		if err == nil && isTrue(result, "isError") {
			return value.Value{}, errors.New(u.secrets.clean(failureText(result)))
		}
		return result, err
	}
	whole := t.CallRaw
	t.Call = func(ctx context.Context, args tool.Args) (value.Value, error) {
		result, err := whole(ctx, args)
		if err != nil {
			return value.Value{}, err
		}
		return decodeResult(result, wrapped), nil
	}
	return t
}

func failureText(result value.Value) string {
	var texts []string
	for _, block := range result.Get("content").Items() {
		if s := text(block, "text"); s != "" {
			texts = append(texts, s)
		}
	}
	if structured := result.Get("structuredContent"); texts == nil && !structured.IsNull() {
		return structured.String()
	}
	return cmp.Or(strings.Join(texts, "\n"), "the tool reported an error without a message")
}

func objectOrNull(v value.Value) value.Value {
	if v.Kind() != value.KindObject {
		return value.Value{}
	}
	return v
}

// text returns a field that is a string, and "" for anything else.
func text(object value.Value, field string) string {
	s, _ := object.Get(field).AsString()
	return s
}

func isTrue(object value.Value, field string) bool {
	b, _ := object.Get(field).AsBool()
	return b
}
