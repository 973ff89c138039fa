package main

import (
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

var starlarkTen = "def plan():\n" + tenCalls("    r%d = item(%s)\n", `r%d["next"]`) +
	`    return "%s scored %d" % (r10["name"], r10["score"]) if r10["score"] > r1["score"] else "none"`

func starlarkInt(v starlark.Value) int64 {
	n, _ := v.(starlark.Int).Int64()
	return n
}

func starlarkFunc(do func(starlark.Tuple) starlark.Value) starlark.Value {
	return starlark.NewBuiltin("f", func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
		return do(args), nil
	})
}

func starlarkDict(pairs ...starlark.Value) starlark.Value {
	d := starlark.NewDict(len(pairs) / 2)
	for i := 0; i < len(pairs); i += 2 {
		_ = d.SetKey(pairs[i], pairs[i+1]) // the keys are strings
	}
	return d
}

var starlarkHost = starlark.StringDict{
	"less_than_or_equal": starlarkFunc(func(a starlark.Tuple) starlark.Value { return starlark.Bool(starlarkInt(a[0]) <= starlarkInt(a[1])) }),
	"subtract": starlarkFunc(func(a starlark.Tuple) starlark.Value {
		return starlark.MakeInt64(starlarkInt(a[0]) - starlarkInt(a[1]))
	}),
	"item": starlarkFunc(func(a starlark.Tuple) starlark.Value {
		next, name, score := item(starlarkInt(a[0]))
		return starlarkDict(starlark.String("next"), starlark.MakeInt64(next), starlark.String("name"), starlark.String(name), starlark.String("score"), starlark.MakeInt64(score))
	}),
}

// starlarkJob compiles source, and calls the function that it defines on a new thread each time.
func starlarkJob(source string, host starlark.StringDict, args ...starlark.Value) func() any {
	name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(source), "def "), "(")
	fn := must(starlark.ExecFileOptions(&syntax.FileOptions{Recursion: true}, new(starlark.Thread), "job", source, host))[name]
	return func() any {
		v := must(starlark.Call(new(starlark.Thread), fn, args, nil))
		if s, ok := v.(starlark.String); ok {
			return string(s)
		}
		return v
	}
}

var starlarkEngine = engine{name: "starlark-go", peer: true, jobs: map[string]func() func() any{
	"recursion": func() func() any {
		return starlarkJob("def fib(n):\n    return n if n < 2 else fib(n - 1) + fib(n - 2)", nil, starlark.MakeInt(24))
	},
	"host calls": func() func() any {
		return starlarkJob("def countdown(n):\n    return 0 if less_than_or_equal(n, 0) else countdown(subtract(n, 1))", starlarkHost, starlark.MakeInt(10000))
	},
	"records": func() func() any {
		var rows []starlark.Value
		for _, o := range orders() {
			rows = append(rows, starlarkDict(starlark.String("id"), starlark.MakeInt(o.id), starlark.String("customer"), starlark.String(o.customer),
				starlark.String("status"), starlark.String(o.status), starlark.String("total"), starlark.MakeInt(o.total)))
		}
		return starlarkJob(pyRecords, nil, starlark.NewList(rows))
	},
	"cold plan": func() func() any { return func() any { return starlarkJob(starlarkTen, starlarkHost)() } },
	"warm plan": func() func() any { return starlarkJob(starlarkTen, starlarkHost) },
}, wait: func() func(<-chan struct{}) any {
	var job func() any
	return func(release <-chan struct{}) any {
		if job == nil {
			job = starlarkJob(starlarkTen, starlark.StringDict{"item": starlarkFunc(func(starlark.Tuple) starlark.Value { return stop[starlark.Value](release) })})
		}
		go job()
		return nil
	}
}}
