package main

import (
	"context"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/tool"
	"github.com/treelang/treelang/value"
)

const (
	planFib = `
def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)
fib(24)`
	planCountdown = `
def countdown(n):
    return 0 if less_than_or_equal(a=n, b=0) else countdown(subtract(a=n, b=1))
countdown(10000)`
	// pyRecords is both a plan and Starlark.
	pyRecords = `
def main(orders):
    totals = {}
    for o in orders:
        if o["status"] == "open":
            customer = o["customer"]
            totals[customer] = totals.get(customer, 0) + o["total"]
    return ",".join(sorted(totals, key=totals.get, reverse=True)[:10])`
)

var planTen = tenCalls("r%d = item(id=%s)\n", `r%d["next"]`) + `f"{r10['name']} scored {r10['score']}" if r10["score"] > r1["score"] else "none"`

// Every limit is on; these are the ones that the work would meet or that have no default.
var limits = treelang.Limits{Nodes: 1e9, CallDepth: 20_000, ToolCalls: 30_000}

func treelangTools(schemas bool) *tool.Set {
	number := func(args tool.Args, name string) int64 {
		n, _ := args.Get(name).AsInt()
		return n
	}
	var tools []*tool.Tool
	add := func(name, schema string, call tool.Handler) {
		t := &tool.Tool{Name: name, Instant: true, Effects: tool.Pure, Call: call}
		if schemas {
			t.InputSchema = must(value.Parse([]byte(schema)))
		}
		tools = append(tools, t)
	}
	const pair = `{"type": "object", "properties": {"a": {"type": "number"}, "b": {"type": "number"}}, "required": ["a", "b"], "additionalProperties": false}`
	add("less_than_or_equal", pair, func(_ context.Context, args tool.Args) (value.Value, error) {
		return value.Bool(number(args, "a") <= number(args, "b")), nil
	})
	add("subtract", pair, func(_ context.Context, args tool.Args) (value.Value, error) {
		return value.Int(number(args, "a") - number(args, "b")), nil
	})
	add("item", `{"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}`, func(_ context.Context, args tool.Args) (value.Value, error) {
		next, name, score := item(number(args, "id"))
		return value.Object(value.Field{Name: "next", Value: value.Int(next)}, value.Field{Name: "name", Value: value.String(name)},
			value.Field{Name: "score", Value: value.Int(score)}), nil
	})
	return tool.NewSet(tools...)
}

func treelangOrders() value.Value {
	var rows []value.Value
	for _, o := range orders() {
		rows = append(rows, value.Object(
			value.Field{Name: "id", Value: value.Int(int64(o.id))}, value.Field{Name: "customer", Value: value.String(o.customer)},
			value.Field{Name: "status", Value: value.String(o.status)}, value.Field{Name: "total", Value: value.Int(int64(o.total))}))
	}
	return value.Object(value.Field{Name: "orders", Value: value.List(rows...)})
}

func treelangEngine(schemas bool) engine {
	opts := treelang.Options{Tools: treelangTools(schemas)}
	run := func(p *treelang.Program, inputs value.Value) any {
		v := must(p.Run(context.Background(), treelang.RunOptions{Inputs: inputs, Limits: limits})).Value
		if s, ok := v.AsString(); ok {
			return s
		}
		return v
	}
	compiled := func(source string, inputs value.Value) func() any {
		p := must(treelang.Compile(source, opts))
		return func() any { return run(p, inputs) }
	}
	e := engine{name: "Treelang, arguments validated", jobs: map[string]func() func() any{
		"host calls": func() func() any { return compiled(planCountdown, value.Value{}) },
		"warm plan":  func() func() any { return compiled(planTen, value.Value{}) },
		"cold plan": func() func() any {
			return func() any { return run(must(treelang.Compile(planTen, opts)), value.Value{}) }
		},
	}}
	if !schemas {
		e.name, e.wait = "Treelang", treelangWaiter
		e.jobs["recursion"] = func() func() any { return compiled(planFib, value.Value{}) }
		e.jobs["records"] = func() func() any { return compiled(pyRecords, treelangOrders()) }
	}
	return e
}

func treelangWaiter() func(<-chan struct{}) any {
	return func(release <-chan struct{}) any {
		go func() {
			_, _ = waitingProgram().Run(context.WithValue(context.Background(), releaseKey{}, release), treelang.RunOptions{})
		}()
		return nil
	}
}
