package policy

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/treelang/treelang/internal/spell"
	"github.com/treelang/treelang/tool"
)

// A Miss is a rule that does nothing, because it picks no tool or no argument.
type Miss struct {
	Message string
	Nearest string // what was perhaps meant, or empty
	// Typo says that the rule is a slip and not a precaution: it is a letter or two
	// from a tool, or names an argument that its tools do not take. Compiling a
	// program fails on such a rule. Other misses deserve a warning.
	Typo bool
}

func (m Miss) String() string {
	if m.Nearest == "" {
		return m.Message
	}
	return m.Message + " (did you mean " + m.Nearest + "?)"
}

// Misses returns the rules that do nothing among these tools. A rule that could
// pick a tool of an idle server, one that is known but was not started, is no miss.
func (p *Policy) Misses(tools *tool.Set, idle ...string) []Miss {
	rules := p.rules()
	if rules == nil {
		return nil
	}
	var misses []Miss
	all := withInner(slices.Concat(tools.All(), tool.Builtins().All()))
	for _, r := range rules {
		picks := func(t *tool.Tool) bool { return Match(r.glob, t) || r.kind == flowSource && r.flow.From(t) }
		server, _, dotted := strings.Cut(r.glob, ".")
		switch {
		case slices.ContainsFunc(idle, func(name string) bool { return !dotted || matchName(server, name) }):
		case !slices.ContainsFunc(all, picks):
			misses = append(misses, missedTool(r, all))
		default:
			misses = append(misses, p.missedArguments(r, all)...)
		}
	}
	return misses
}

// withInner adds the tools that programs among the tools call.
func withInner(tools []*tool.Tool) []*tool.Tool {
	for i := 0; i < len(tools); i++ {
		if tools[i].Program == nil {
			continue
		}
		for _, inner := range tools[i].Program.Tools() {
			if !slices.Contains(tools, inner) {
				tools = append(tools, inner)
			}
		}
	}
	return tools
}

func missedTool(r rule, tools []*tool.Tool) Miss {
	server, name, dotted := strings.Cut(r.glob, ".")
	if !dotted {
		server, name = "*", r.glob
	}
	var candidates []string
	for _, t := range tools {
		if matchName(server, t.Server) {
			candidates = append(candidates, wildLike(name, t.Name))
		}
	}
	miss := Miss{Message: r.String() + " matches no tool"}
	if candidates == nil {
		for _, t := range tools {
			candidates = append(candidates, t.Server)
		}
		// Servers are often named alike, and one that is not here may only be idle.
		if near := spell.Nearest(server, candidates); near != "" {
			miss.Nearest, miss.Typo = near+"."+name, oddLetters(server, near) == 0
		}
	} else if near := spell.Nearest(name, candidates); near != "" {
		miss.Nearest = strings.TrimSuffix(r.glob, name) + near
		const oneSlip, twoSlips = 7, 10 // the lengths from which they are not by chance
		odd := oddLetters(name, near)
		miss.Typo = odd == 0 || odd == 1 && len(name) >= oneSlip || odd == 2 && len(name) >= twoSlips
	}
	return miss
}

// wildLike returns name with a "*" where the glob starts or ends with one.
func wildLike(glob, name string) string {
	letters, keep := []rune(name), len([]rune(glob))-1
	switch {
	case keep >= len(letters):
		return name
	case strings.HasSuffix(glob, "*"):
		return string(letters[:keep]) + "*"
	case strings.HasPrefix(glob, "*"):
		return "*" + string(letters[len(letters)-keep:])
	}
	return name
}

// oddLetters counts the letters and digits that only one of a and b has.
func oddLetters(a, b string) (n int) {
	balance := map[rune]int{}
	for i, text := range []string{a, b} {
		for _, r := range strings.ToLower(text) {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				balance[r] += 2*i - 1
			}
		}
	}
	for _, count := range balance {
		n += max(count, -count)
	}
	return n
}

func (p *Policy) missedArguments(r rule, tools []*tool.Tool) (misses []Miss) {
	var named, taken []string
	if r.kind == flowSink && r.flow.Argument != "" {
		named = append(named, r.flow.Argument)
	} else if r.kind == argumentRule {
		for name := range p.Arguments[r.glob].Get("properties").Fields() {
			named = append(named, name)
		}
	}
	open := false
	for _, t := range tools {
		if named != nil && Match(r.glob, t) {
			open = open || t.TakesOthers()
			for _, param := range t.Params() {
				taken = append(taken, param.Name)
			}
		}
	}
	for _, name := range named {
		fits := func(param string) bool { return param == name || r.kind == flowSink && r.flow.Guards(param) }
		if !slices.ContainsFunc(taken, fits) {
			near := spell.Nearest(name, taken)
			misses = append(misses, Miss{
				Message: fmt.Sprintf("%s has no argument %q", strings.Replace(r.String(), "the argument rule", "the tool of the argument rule", 1), name),
				Nearest: near, Typo: isLiteral(r.glob) && !open || near != "" && oddLetters(name, near) <= 1,
			})
		}
	}
	return misses
}
