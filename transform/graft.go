package transform

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/treelang/treelang/syntax"
)

// Graft replaces the expression at a JSON Pointer by e. The free variables of e
// mean what they mean at that place. A name that e assigns with := is renamed if
// the program uses it too. A 2.0 program becomes 2.0-ext if e needs that.
func Graft(p *syntax.Program, at string, e syntax.Expr, limits Limits) (Result, error) {
	return Apply(p, limits, splice("graft-expression", at, e, ""))
}

// Wrap is [Graft] of a wrapper in which each free variable named placeholder
// ("graft" if that is empty) stands for the old expression. There must be at
// least one. A variable of the wrapper that would capture a name in the old
// expression is renamed.
func Wrap(p *syntax.Program, at string, wrapper syntax.Expr, placeholder string, limits Limits) (Result, error) {
	return Apply(p, limits, splice("wrap-expression", at, wrapper, cmp.Or(placeholder, "graft")))
}

func splice(name, at string, e syntax.Expr, placeholder string) Pass {
	return Pass{name, func(p *syntax.Program) (*syntax.Program, []Change, error) {
		version, err := versionWith(p, e, placeholder != "")
		if err != nil {
			return nil, nil, err
		}
		var log changes
		result, err := replaceAt(p, at, func(old syntax.Expr) (syntax.Expr, error) {
			if placeholder == "" {
				log.add(Replace, at, "Replaced a %s node by a %s node.", old.Type(), e.Type())
			} else {
				log.add(Replace, at, "Wrapped a %s node in a %s node.", old.Type(), e.Type())
			}
			if version == syntax.V1 {
				return e, nil
			}
			return fit(p, old, e, placeholder)
		})
		if err != nil {
			return nil, nil, err
		}
		return changed(result, func(p *syntax.Program) { p.Version = version }), log, nil
	}}
}

// versionWith returns the schema of p once it holds e, and checks the shape of e.
func versionWith(p *syntax.Program, e syntax.Expr, wraps bool) (syntax.Version, error) {
	if p.Version == syntax.V1 {
		if wraps {
			return "", refusal("not_convertible", "", "schema 1.0 has no variables, so it has no wrappers", "convert the program to 2.0-ext first")
		}
		return syntax.V1, nil
	}
	faults, _ := syntax.Validate(&syntax.Program{Version: syntax.Ext, Mode: syntax.Single, Body: []syntax.Expr{e}}).(syntax.Faults) //nolint:errorlint // Validate gives no other type
	for _, f := range faults {
		if f.Code == "missing_field" || f.Code == "invalid_node_type" || f.Code == "too_deep" || f.Code == "too_large" {
			f.Path = strings.TrimPrefix(f.Path, "/body/0")
			return "", fmt.Errorf("the expression is not valid: %w", syntax.Faults{f})
		}
	}
	if holds(e, needsExt) {
		return syntax.Ext, nil
	}
	return p.Version, nil
}

func needsExt(n syntax.Node) bool {
	switch n.(type) {
	case *syntax.Literal, *syntax.Variable, *syntax.Call, *syntax.ToolCall, *syntax.Conditional, *syntax.Memo:
		return false
	}
	return true
}

// replaceAt returns p with the expression at a pointer replaced.
func replaceAt(p *syntax.Program, at string, replace func(syntax.Expr) (syntax.Expr, error)) (*syntax.Program, error) {
	err := refusal("invalid_path", "", fmt.Sprintf("the path %.200q names no expression", at), "a path is a JSON Pointer such as /body/0/arguments/a; inspect shows the tree")
	var descend func(parent syntax.Node, path syntax.Path) syntax.Node
	descend = func(parent syntax.Node, path syntax.Path) syntax.Node {
		return syntax.RewriteChildren(parent, path, func(n syntax.Node, path syntax.Path) syntax.Node {
			here := path.String()
			if strings.HasPrefix(at, here+"/") {
				return descend(n, path)
			}
			old, ok := n.(syntax.Expr)
			if here != at || !ok || is[*syntax.Named](parent) && strings.HasSuffix(at, "/target") {
				return n
			}
			var e syntax.Expr
			if e, err = replace(old); err == nil && is[*syntax.Lambda](parent) && !is[*syntax.Function](e) {
				err = refusal("invalid_node_type", at, "the body of a lambda must be a function node", "")
			}
			if err != nil {
				return n
			}
			return e
		})
	}
	result := descend(p, nil).(*syntax.Program)
	return result, err
}
