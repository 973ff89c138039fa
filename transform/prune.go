package transform

import (
	"fmt"

	"github.com/treelang/treelang/syntax"
)

// Prune replaces each conditional, or if statement, whose condition is the literal
// true or false by its branch, and then drops the definitions that the body cannot
// reach. It is idempotent. A 1.0 program comes back as it is, with no lineage.
func Prune(p *syntax.Program, limits Limits) (Result, error) {
	if p != nil && p.Version == syntax.V1 {
		return Apply(p, limits)
	}
	return Apply(p, limits, Pass{"simplify-literal-conditionals", simplifyConditionals}, Pass{removeUnreachableName, removeUnreachable})
}

const removeUnreachableName = "remove-unreachable-functions"

func simplifyConditionals(p *syntax.Program) (*syntax.Program, []Change, error) {
	return simplify(p, nil)
}

func removeUnreachable(p *syntax.Program) (*syntax.Program, []Change, error) {
	if len(p.Definitions) == 0 {
		return p, nil, nil
	}
	unreached := make(map[string]*syntax.Definition, len(p.Definitions))
	for _, d := range p.Definitions {
		unreached[d.Name] = d
	}
	pending := append([]syntax.Expr{}, p.Body...)
	reach := func(n syntax.Node) bool {
		var name string
		if call, ok := n.(*syntax.Call); ok {
			name = call.Function
		} else if v, ok := n.(*syntax.Variable); ok && p.Version == syntax.Ext {
			name = v.Name
		}
		if d := unreached[name]; d != nil {
			delete(unreached, name)
			pending = append(pending, d.Body)
		}
		return true
	}
	for len(pending) > 0 {
		next := pending[0]
		pending = pending[1:]
		syntax.Walk(next, reach)
	}
	var log changes
	var kept []*syntax.Definition
	for i, d := range p.Definitions {
		if unreached[d.Name] == nil {
			kept = append(kept, d)
		} else {
			log.add(Remove, fmt.Sprint("/definitions/", i), "Removed the function %s, which the body cannot reach.", d.Name)
		}
	}
	return changed(p, func(p *syntax.Program) { p.Definitions = kept }), log, nil
}
