package syntax

import (
	"slices"

	"github.com/treelang/treelang/value"
)

// unguarded makes the last expression under a closing `if __name__ == "__main__":` the
// plan's result. A guard that only runs main goes, so that main is the entry and takes inputs.
func unguarded(body []Stmt) []Stmt {
	guard, result := guardOf(body)
	if guard == nil {
		return body
	}
	rest := body[:len(body)-1]
	if earlier, _ := guardOf(rest); earlier == nil && len(guard.Body) == 1 && runsMain(result.Value) && definesOnlyMain(rest) {
		return rest
	}
	guard.Body[len(guard.Body)-1] = &Return{Pos: result.Pos, Value: result.Value}
	return body
}

// guardOf returns the guard that ends body and the expression that ends the guard, or nils.
func guardOf(body []Stmt) (*If, *ExprStmt) {
	guard, ok := lastOf(body).(*If)
	if !ok || len(guard.Else) > 0 {
		return nil, nil
	}
	isMain := &Compare{Ops: []Operator{Eq}, Operands: []Expr{&Variable{Name: "__name__"}, &Literal{Value: value.String("__main__")}}}
	result, ok := lastOf(guard.Body).(*ExprStmt)
	if !ok || !Equal(guard.Condition, isMain) {
		return nil, nil
	}
	return guard, result
}

// runsMain reports whether e is main(), perhaps inside print(…) or asyncio.run(…).
func runsMain(e Expr) bool {
	call, ok := e.(*Apply)
	if !ok || len(call.Arguments) > 1 {
		return false
	}
	if len(call.Arguments) == 0 {
		return Equal(call.Callee, &Variable{Name: "main"})
	}
	passes := Equal(call.Callee, &Variable{Name: "print"}) || Equal(call.Callee, &Attribute{Object: &Variable{Name: "asyncio"}, Name: "run"})
	return passes && call.Arguments[0].Name == "" && runsMain(call.Arguments[0].Value)
}

// definesOnlyMain reports whether body has a plain def of main, and no other use of that name.
func definesOnlyMain(body []Stmt) bool {
	defined, mentions := false, 0
	for _, s := range body {
		if def, ok := s.(*Def); ok && def.Name == "main" && len(def.Decorators) == 0 {
			defined = true
		}
		Walk(s, func(n Node) bool {
			def, _ := n.(*Def)
			v, _ := n.(*Variable)
			declared, _ := n.(*Declare)
			if def != nil && def.Name == "main" || v != nil && v.Name == "main" || declared != nil && slices.Contains(declared.Names, "main") {
				mentions++
			}
			return true
		})
	}
	return defined && mentions == 1
}

func lastOf(body []Stmt) Stmt {
	if len(body) == 0 {
		return nil
	}
	return body[len(body)-1]
}
