package check

import (
	"slices"

	"github.com/treelang/treelang/syntax"
	"github.com/treelang/treelang/tool"
)

// flows refuses a program that uses both a source and a sink of one rule.
func (c *checker) flows() {
	var used []*tool.Tool
	for t := range c.guards {
		used = append(used, t)
	}
	for _, rule := range c.Policy.DenyFlows {
		if slices.ContainsFunc(used, rule.From) && slices.ContainsFunc(used, rule.To) {
			c.fault(nil, syntax.Pos{}, codePolicyFlow, "use only one of them", "the program uses a source and a sink of the flow rule %q", rule)
		}
	}
}
