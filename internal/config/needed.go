package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/treelang/treelang/mcptool"
	"github.com/treelang/treelang/syntax"
	"github.com/treelang/treelang/tool"
)

// Needed returns the servers that must start for a program: those that it names,
// if it writes server.tool for every tool, and else all, since any of them may own
// a bare name. A nil program needs all. inputs are the names of its inputs.
func Needed(p *syntax.Program, servers []mcptool.Server, inputs ...string) []mcptool.Server {
	if p == nil {
		return servers
	}
	n := names{data: map[string]bool{}, callable: map[string]bool{}, read: map[string]bool{}, called: map[string]bool{}}
	for _, input := range inputs {
		n.data[input] = true
	}
	for _, definition := range p.Definitions {
		for _, param := range definition.Params {
			n.data[param] = true
		}
		n.callable[definition.Name] = true
	}
	syntax.Walk(p, n.visit)

	isServer := map[string]bool{}
	for _, s := range servers {
		isServer[tool.Identifier(s.Name)] = true
	}
	named := map[string]bool{}
	for _, name := range n.tools {
		server, _, qualified := strings.Cut(name, ".")
		if server = tool.Identifier(server); !qualified || !isServer[server] {
			return servers
		}
		named[server] = true
	}
	for name := range n.read {
		if isServer[name] && !n.called[name] {
			named[name] = true
		} else if !n.defines(name) {
			return servers
		}
	}
	return slices.DeleteFunc(slices.Clone(servers), func(s mcptool.Server) bool { return !named[tool.Identifier(s.Name)] })
}

// names collects what a program binds and uses, without regard to scope.
type names struct {
	data, callable map[string]bool // bound to anything; bound to what may be a function
	read, called   map[string]bool
	tools          []string // as the nodes of schemas 1.0 and 2.0 give them
}

// defines reports whether a name cannot be a tool. An assignment does not settle
// that for a name that is called, as "weather = weather(city)" shows.
func (n *names) defines(name string) bool {
	return n.callable[name] || (n.data[name] && !n.called[name])
}

func (n *names) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.ToolCall:
		n.tools = append(n.tools, node.Tool)
	case *syntax.Function:
		n.tools = append(n.tools, strings.TrimPrefix(node.Name, "functions."))
	case *syntax.Variable:
		n.read[node.Name] = true
	case *syntax.Apply:
		if callee, ok := node.Callee.(*syntax.Variable); ok {
			n.called[callee.Name] = true
		}
	case *syntax.Def:
		n.callable[node.Name] = true
		n.bindParams(node.Params)
	case *syntax.Closure:
		n.bindParams(node.Params)
	case *syntax.Import:
		for _, alias := range node.Names {
			module, _, _ := strings.Cut(alias.Name, ".")
			n.callable[cmp.Or(alias.As, module)] = true
		}
	case *syntax.Assign:
		if _, isFunction := node.Value.(*syntax.Closure); isFunction {
			bind(n.callable, node.Targets...)
		}
		bind(n.data, node.Targets...)
	case *syntax.Named:
		bind(n.data, node.Target)
	case *syntax.For:
		bind(n.data, node.Target)
	case *syntax.Comprehension:
		for _, clause := range node.Clauses {
			bind(n.data, clause.Target)
		}
	case *syntax.Try:
		for _, handler := range node.Handlers {
			n.data[handler.Name] = true
		}
	}
	return true
}

func (n *names) bindParams(params []*syntax.Param) {
	for _, param := range params {
		n.data[param.Name] = true
	}
}

func bind(into map[string]bool, targets ...syntax.Expr) {
	for _, target := range targets {
		switch target := target.(type) {
		case *syntax.Variable:
			into[target.Name] = true
		case *syntax.Collection:
			bind(into, target.Items...)
		case *syntax.Spread:
			bind(into, target.Value)
		}
	}
}
