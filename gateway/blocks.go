package gateway

import (
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/treelang/treelang/value"
)

// The most blocks of one reply, and their bytes together. Others stay data.
const (
	maxAttachments = 20
	maxAttached    = 8 << 20
)

// attachments are the images, sounds and resources of a result, as blocks of the reply.
type attachments struct {
	found    []mcp.Content
	room     int
	textRoom int // text fills a model's context, so it has the bound of a result
}

// lift returns v with a short stand-in for each content block, which it attaches.
func (a *attachments) lift(v value.Value) value.Value {
	switch v.Kind() {
	case value.KindList:
		items := make([]value.Value, v.Len())
		for i, item := range v.Items() {
			items[i] = a.lift(item)
		}
		return value.List(items...)
	case value.KindObject:
		attached := a.attach(v)
		fields := make([]value.Field, 0, v.Len())
		for name, member := range v.Fields() {
			switch {
			case !attached:
				member = a.lift(member)
			case name == "data":
				member = value.String("(attached to this reply)")
			case name == "resource" && !member.Get("blob").IsNull():
				member = value.Object(value.Field{Name: "uri", Value: member.Get("uri")}, field("blob", "(attached to this reply)"))
			}
			fields = append(fields, value.Field{Name: name, Value: member})
		}
		return value.Object(fields...)
	}
	return v
}

// attach adds v to the blocks if it is one, and there is room.
func (a *attachments) attach(v value.Value) bool {
	hasText := func(v value.Value, names ...string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { s, _ := v.Get(name).AsString(); return s == "" })
	}
	room := &a.room
	switch kind, _ := v.Get("type").AsString(); {
	case len(a.found) == maxAttachments:
		return false
	case (kind == "image" || kind == "audio") && hasText(v, "data", "mimeType"):
	case kind == "resource" && hasText(v.Get("resource"), "uri", "blob"):
	case kind == "resource" && hasText(v.Get("resource"), "uri", "text"), kind == "resource_link" && hasText(v, "uri", "name"):
		room = &a.textRoom
	default:
		return false
	}
	text := v.String()
	var parsed mcp.CallToolResult
	if len(text) > *room || json.Unmarshal([]byte(`{"content":[`+text+`]}`), &parsed) != nil {
		return false
	}
	*room -= len(text)
	a.found = append(a.found, parsed.Content...)
	return true
}
