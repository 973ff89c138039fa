package main

import "github.com/dop251/goja"

var jsTen = "(function () {\n" + tenCalls("const r%d = item(%s);\n", "r%d.next") +
	"return r10.score > r1.score ? `${r10.name} scored ${r10.score}` : 'none';\n})"

func newGoja() *goja.Runtime {
	js := goja.New()
	_ = js.Set("less_than_or_equal", func(c goja.FunctionCall) goja.Value {
		return js.ToValue(c.Argument(0).ToInteger() <= c.Argument(1).ToInteger())
	})
	_ = js.Set("subtract", func(c goja.FunctionCall) goja.Value {
		return js.ToValue(c.Argument(0).ToInteger() - c.Argument(1).ToInteger())
	})
	_ = js.Set("item", func(c goja.FunctionCall) goja.Value {
		next, name, score := item(c.Argument(0).ToInteger())
		return gojaObject(js, "next", next, "name", name, "score", score)
	})
	return js
}

func gojaObject(js *goja.Runtime, pairs ...any) *goja.Object {
	o := js.NewObject()
	for i := 0; i < len(pairs); i += 2 {
		_ = o.Set(pairs[i].(string), pairs[i+1]) // a plain object takes anything
	}
	return o
}

// gojaJob compiles a function expression and calls it. Runs share a runtime, which is
// goja's quickest way, and keep their state in local variables.
func gojaJob(js *goja.Runtime, source string, args ...goja.Value) func() any {
	fn, _ := goja.AssertFunction(must(js.RunString(source)))
	return func() any { return must(fn(goja.Undefined(), args...)) }
}

var gojaEngine = engine{name: "goja", peer: true, jobs: map[string]func() func() any{
	"recursion": func() func() any {
		return gojaJob(newGoja(), "(function () { function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); } return fib(24); })")
	},
	"host calls": func() func() any {
		return gojaJob(newGoja(), "(function () { function down(n) { return less_than_or_equal(n, 0) ? 0 : down(subtract(n, 1)); } return down(10000); })")
	},
	"records": func() func() any {
		js := newGoja()
		var rows []any
		for _, o := range orders() {
			rows = append(rows, gojaObject(js, "id", o.id, "customer", o.customer, "status", o.status, "total", o.total))
		}
		return gojaJob(js, `(function (orders) {
			const totals = {};
			for (let i = 0, n = orders.length; i < n; i++) {
				const o = orders[i];
				if (o.status === "open") totals[o.customer] = (totals[o.customer] || 0) + o.total;
			}
			return Object.keys(totals).sort((a, b) => totals[b] - totals[a]).slice(0, 10).join(",");
		})`, js.NewArray(rows...))
	},
	"cold plan": func() func() any {
		js := newGoja()
		return func() any { return gojaJob(js, jsTen)() }
	},
	"warm plan": func() func() any { return gojaJob(newGoja(), jsTen) },
}, wait: func() func(<-chan struct{}) any {
	program := goja.MustCompile("plan", jsTen+"()", true)
	return func(release <-chan struct{}) any {
		js := goja.New() // a runtime runs one thing at a time
		_ = js.Set("item", func(goja.FunctionCall) goja.Value { return stop[goja.Value](release) })
		go func() { _, _ = js.RunProgram(program) }()
		return nil
	}
}}
