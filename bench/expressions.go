package main

import (
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
	"github.com/expr-lang/expr"
)

// expr and CEL have no recursion, and CEL cannot sum by key in linear time.

func itemMap(id int64) map[string]any {
	next, name, score := item(id)
	return map[string]any{"next": int(next), "name": name, "score": int(score)}
}

var exprTen = tenCalls("let r%d = item(%s);\n", "r%d.next") + `r10.score > r1.score ? r10.name + " scored " + string(r10.score) : "none"`

func exprJob(source string, env map[string]any) func() any {
	program := must(expr.Compile(source, expr.Function("item", func(args ...any) (any, error) { return itemMap(int64(args[0].(int))), nil })))
	return func() any { return must(expr.Run(program, env)) }
}

var exprEngine = engine{name: "expr", jobs: map[string]func() func() any{
	"records": func() func() any {
		var rows []any
		for _, o := range orders() {
			rows = append(rows, map[string]any{"id": o.id, "customer": o.customer, "status": o.status, "total": o.total})
		}
		return exprJob(`orders | filter(.status == "open") | groupBy(.customer) | toPairs() | sortBy(sum(#[1], .total), "desc") | take(10) | map(#[0]) | join(",")`,
			map[string]any{"orders": rows})
	},
	"cold plan": func() func() any { return func() any { return exprJob(exprTen, nil)() } },
	"warm plan": func() func() any { return exprJob(exprTen, nil) },
}}

var celTen = tenCalls("cel.bind(r%d, item(%s), ", "r%d.next") + `r10.score > r1.score ? r10.name + " scored " + string(r10.score) : "none"` + strings.Repeat(")", 10)

func newCEL() *cel.Env {
	binding := cel.UnaryBinding(func(id ref.Val) ref.Val {
		return types.NewStringInterfaceMap(types.DefaultTypeAdapter, itemMap(int64(id.(types.Int))))
	})
	return must(cel.NewEnv(ext.Bindings(), cel.Function("item", cel.Overload("item_int", []*cel.Type{cel.IntType}, cel.DynType, binding))))
}

func celJob(env *cel.Env) func() any {
	tree, issues := env.Compile(celTen)
	program := must(env.Program(must(tree, issues.Err())))
	return func() any {
		v, _, err := program.Eval(cel.NoVars())
		return must(v, err)
	}
}

var celEngine = engine{name: "cel-go", jobs: map[string]func() func() any{
	"cold plan": func() func() any {
		env := newCEL()
		return func() any { return celJob(env)() }
	},
	"warm plan": func() func() any { return celJob(newCEL()) },
}}
