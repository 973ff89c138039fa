package transform

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/syntax"
	"github.com/treelang/treelang/tool"
	"github.com/treelang/treelang/value"
)

// tester is what testing.T and rapid.T have in common.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parse(src string) *syntax.Program { return must(syntax.Parse([]byte(src))) }
func expr(src string) syntax.Expr      { return must(syntax.ParseExpr([]byte(src))) }

// A world has tools that note their calls.
type world struct {
	mu     sync.Mutex
	writes []string
	pure   int
}

func (w *world) tools() *tool.Set {
	define := func(server, name, params, output string, effects tool.Effects, call func(tool.Args) value.Value) *tool.Tool {
		var properties, required []string
		for p := range strings.FieldsSeq(params) {
			name, schema, _ := strings.Cut(p, "=")
			properties, required = append(properties, fmt.Sprintf("%q:{%s}", name, schema)), append(required, fmt.Sprintf("%q", name))
		}
		schema := `{"type":"object","properties":{` + strings.Join(properties, ",") + `},"required":[` + strings.Join(required, ",") + `]}`
		return &tool.Tool{
			Server: server, Name: name, Effects: effects, Instant: true, InputSchema: must(value.Parse([]byte(schema))), OutputSchema: must(value.Parse([]byte(output))),
			Call: func(_ context.Context, args tool.Args) (value.Value, error) {
				w.mu.Lock()
				defer w.mu.Unlock()
				if effects.Writes() {
					w.writes = append(w.writes, args.Value().String())
				} else {
					w.pure++
				}
				if name == "invert" && args.Get("value").Equal(value.Int(0)) {
					return value.Value{}, errors.New("zero has no inverse")
				}
				return call(args), nil
			},
		}
	}
	const pure, integer = tool.Pure | tool.Deterministic, `"type":"integer"`
	number := func(args tool.Args, name string) int64 { n, _ := args.Get(name).AsInt(); return n % 100 }
	return tool.NewSet(
		define("kit", "store", "value", "null", 0, func(args tool.Args) value.Value { return args.Get("value") }),
		define("kit", "square", "value="+integer, "{"+integer+"}", pure, func(args tool.Args) value.Value {
			return value.Int(number(args, "value") * number(args, "value"))
		}),
		define("kit", "minus", "a="+integer+" b="+integer, "{"+integer+"}", pure, func(args tool.Args) value.Value {
			return value.Int(number(args, "a") - number(args, "b"))
		}),
		define("kit", "invert", "value="+integer, "{"+integer+"}", pure, func(args tool.Args) value.Value { return args.Get("value") }),
		define("kit", "box", "value", "null", pure, func(args tool.Args) value.Value { return value.List(args.Get("value")) }),
		define("kit", "roll", "value", "null", tool.Pure, func(args tool.Args) value.Value { return args.Get("value") }),
		define("kit", "sum", "from", "null", pure, func(args tool.Args) value.Value { return args.Get("from") }),
	)
}

var kit = new(world).tools()

// An outcome is what a run shows. A transformation may change only the pure calls.
type outcome struct {
	visible string
	pure    int
	refused bool
}

func run(p *syntax.Program) outcome {
	var w world
	program, err := treelang.CompileTree(p, treelang.Options{Tools: w.tools()})
	if err != nil {
		return outcome{visible: err.Error(), refused: true}
	}
	result, err := program.Run(context.Background(), treelang.RunOptions{Limits: treelang.Limits{Concurrency: 1, Nodes: 1e6, Memory: 1 << 24}})
	text := result.Value.String()
	if failure, ok := errors.AsType[*treelang.Error](err); ok {
		text = "error:" + failure.Class
	}
	return outcome{fmt.Sprint(text, " ", w.writes), w.pure, errors.Is(err, treelang.ErrLimit)}
}

func planOf(p *syntax.Program) string { return strings.TrimSpace(must(Plan(p, kit))) }

func expectRun(t tester, p *syntax.Program, want string) {
	t.Helper()
	if got := run(p).visible; got != want {
		t.Fatalf("%s\ngives %s, want %s", planOf(p), got, want)
	}
}

// v2 converts a plan of functions and one expression to schema 2.0.
func v2(src string) *syntax.Program { return must(Convert(parse(src), syntax.V2, kit)) }

func lineage(r Result) string {
	var changes []string
	for _, step := range r.Lineage {
		for _, c := range step.Changes {
			changes = append(changes, string(c.Kind)+" "+c.Path)
		}
	}
	return strings.Join(changes, ", ")
}
