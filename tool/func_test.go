package tool_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/treelang/treelang/tool"
	"github.com/treelang/treelang/value"
)

type operands struct {
	Top    int `json:"top" jsonschema:"what is divided"`
	Bottom int `json:"bottom"`
}

func ratio(_ context.Context, in operands) (float64, error) {
	return float64(in.Top) / float64(in.Bottom), nil
}

func ExampleFunc() {
	t := tool.Func("ratio", "Divides.", ratio, tool.WithEffects(tool.Pure), tool.Instant())
	for _, p := range t.Params() {
		fmt.Println(p.Name, p.Schema)
	}
	args := tool.Args{{Name: "top", Value: value.Int(6)}, {Name: "bottom", Value: value.Int(3)}}
	fmt.Println(t.Call(context.Background(), args))
	fmt.Println(t.Validate(args[:1]))
	// Output:
	// top {"type":"integer","description":"what is divided"}
	// bottom {"type":"integer"}
	// 2.0 <nil>
	// argument bottom of ratio is missing (schema keyword required)
}

func echo[T any](_ context.Context, in T) (T, error) { return in, nil }

func TestInferredSchemasFitTheData(t *testing.T) {
	type node struct {
		operands
		When     time.Time       `json:"when,omitzero"`
		Data     []byte          `json:"data"`
		Scores   map[int]float64 `json:"scores,omitempty"`
		Any      *value.Value    `json:"any,omitempty"`
		Children []node          `json:"children,omitempty"`
	}
	const text = `{"top":1,"bottom":2,"when":"2024-01-02T03:04:05Z","data":"AQI=","scores":{"1":2.0},"any":[1.0],` +
		`"children":[{"top":3,"bottom":4,"data":null}]}`
	args := tool.ArgsOf(parse(t, text))
	for _, each := range []*tool.Tool{tool.Func("s", "", echo[node]), tool.Func("p", "", echo[*node]), tool.Func("v", "", echo[value.Value])} {
		if err := each.Validate(args); err != nil {
			t.Error(err)
		}
		got, err := each.Call(t.Context(), args)
		if err != nil || got.String() != text {
			t.Errorf("%s gave %s, %v", each.Name, got, err)
		}
		if err := (&tool.Tool{InputSchema: each.OutputSchema}).Validate(tool.ArgsOf(got)); err != nil {
			t.Error(err)
		}
	}
	if got := verdict(tool.Func("s", "", echo[node]).ValidateArg("when", value.String("soon"))); got != "/when format" {
		t.Errorf("got %s", got)
	}
}

func TestFuncReportsWhatGoCannotHold(t *testing.T) {
	divide := tool.Func("ratio", "", ratio)
	for args, want := range map[string]string{`{"top":1e30}`: "at /top does not fit", `{"top":1}`: "the result of ratio"} {
		if _, err := divide.Call(t.Context(), tool.ArgsOf(parse(t, args))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", args, err)
		}
	}
	defer func() {
		if recover() == nil {
			t.Error("a function of an int became a tool")
		}
	}()
	tool.Func("bad", "", echo[int])
}

// BenchmarkCall sets the cost of a call beside that of passing the same data as JSON.
func BenchmarkCall(b *testing.B) {
	const text = `{"top":6,"bottom":4}`
	t, args, ctx := tool.Func("ratio", "", ratio), tool.ArgsOf(parse(b, text)), b.Context()
	for _, c := range []struct {
		name string
		call func() error
	}{
		{"validate", func() error { return t.Validate(args) }},
		{"func", func() error { _, err := t.Call(ctx, args); return err }},
		{"encoding-json", func() error {
			var in operands
			if err := json.Unmarshal([]byte(text), &in); err != nil {
				return err
			}
			out, _ := ratio(ctx, in)
			_, err := json.Marshal(out)
			return err
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := c.call(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
