// Package transform rewrites programs: [Prune], [Graft], [Wrap], [Compose],
// [Dedupe] and [Optimize], a [Pass] of your own, and conversion between the
// schemas and plan text.
//
// A transformation never changes its input, never calls a tool and is
// deterministic. Its result is validated, and may share nodes with the input.
// Errors that concern a place in a program are [syntax.Faults].
package transform

import (
	"errors"
	"fmt"
	"slices"

	"github.com/treelang/treelang/syntax"
)

// A Result is a transformed program with the record of how it was made. As JSON,
// it is read as a program by [syntax.Parse].
type Result struct {
	Tree    *syntax.Program `json:"tree"`
	Lineage []Step          `json:"lineage"`
	Changed bool            `json:"changed"`
}

// A Step is what one pass did.
type Step struct {
	Name    string   `json:"name"`
	Changes []Change `json:"changes"`
}

// A Change is one edit.
type Change struct {
	Kind Kind `json:"kind"`
	// Path is a JSON Pointer into the input of the pass. That of an Insert, and of a
	// Rename of what was inserted, points into its result.
	Path        string `json:"path"`
	Description string `json:"description"`
}

// Kind is the kind of a [Change].
type Kind string

// The kinds of change.
const (
	Insert  Kind = "insert"
	Move    Kind = "move"
	Remove  Kind = "remove"
	Rename  Kind = "rename"
	Replace Kind = "replace"
)

// Then applies another transformation to r's tree, and joins the lineages.
func (r Result) Then(next func(*syntax.Program) (Result, error)) (Result, error) {
	later, err := next(r.Tree)
	if err != nil {
		return Result{}, err
	}
	lineage := append(append([]Step{}, r.Lineage...), later.Lineage...)
	return Result{Tree: later.Tree, Lineage: lineage, Changed: r.Changed || later.Changed}, nil
}

// Limits bound the result of a transformation. Each is inclusive; zero is no limit.
type Limits struct {
	MaxNodes int // the program, its definitions, and every expression and statement
	MaxDepth int // the program is 1, a root or a definition 2, a definition's body 3
}

func (l Limits) check(p *syntax.Program) error {
	if l.MaxNodes < 0 || l.MaxDepth < 0 {
		return errors.New("the limits of a transformation cannot be negative")
	}
	if l == (Limits{}) {
		return nil
	}
	nodes, depth := measure(p)
	switch {
	case l.MaxNodes > 0 && nodes > l.MaxNodes:
		return refusal("too_large", "", fmt.Sprintf("the result has %d nodes, more than the limit max_nodes of %d", nodes, l.MaxNodes), "")
	case l.MaxDepth > 0 && depth > l.MaxDepth:
		return refusal("too_deep", "", fmt.Sprintf("the result is %d levels deep, more than the limit max_depth of %d", depth, l.MaxDepth), "")
	}
	return nil
}

func measure(n syntax.Node) (nodes, depth int) {
	for child := range syntax.Children(n) {
		below, levels := measure(child)
		nodes, depth = nodes+below, max(depth, levels)
	}
	return nodes + 1, depth + 1
}

func refusal(code, path, message, hint string) error {
	return syntax.Faults{{Code: code, Path: path, Message: message, Hint: hint}}
}

// A Pass is one step of a transformation.
type Pass struct {
	Name string // in the lineage
	// Run is given a valid program, which it must not change. It returns a new one
	// with its changes, or no changes.
	Run func(*syntax.Program) (*syntax.Program, []Change, error)
}

// Replacing returns a pass that offers replace every node, innermost first, as
// [syntax.Rewrite] does. Replace returns the node itself to keep it, or another
// with a description of the change.
func Replacing(name string, replace func(syntax.Node) (syntax.Node, string)) Pass {
	return Pass{name, func(p *syntax.Program) (*syntax.Program, []Change, error) {
		var log changes
		p = syntax.Rewrite(p, func(n syntax.Node, path syntax.Path) syntax.Node {
			other, description := replace(n)
			if other != n {
				log.add(Replace, path.String(), "%s", description)
			}
			return other
		})
		return p, log, nil
	}}
}

// Apply runs passes in order. It validates p and each changed program, and holds
// the last to the limits. The lineage has a step for each pass.
func Apply(p *syntax.Program, limits Limits, passes ...Pass) (Result, error) {
	if err := syntax.Validate(p); err != nil {
		return Result{}, err
	}
	r := Result{Tree: p, Lineage: []Step{}}
	if err := r.run(passes); err != nil {
		return Result{}, err
	}
	return r.within(limits)
}

func (r *Result) run(passes []Pass) error {
	for _, pass := range passes {
		tree, log, err := pass.Run(r.Tree)
		if err != nil {
			return err
		}
		if len(log) > 0 || tree != r.Tree && tree != nil && !syntax.Equal(tree, r.Tree) {
			if err := syntax.Validate(tree); err != nil {
				return fmt.Errorf("the result of %s is not valid: %w", pass.Name, err)
			}
			r.Tree, r.Changed = tree, true
		}
		r.Lineage = append(r.Lineage, Step{pass.Name, slices.Clip(append([]Change{}, log...))})
	}
	return nil
}

func (r *Result) within(limits Limits) (Result, error) {
	if err := limits.check(r.Tree); err != nil {
		return Result{}, err
	}
	return *r, nil
}

type changes []Change

func (c *changes) add(kind Kind, path, format string, args ...any) {
	*c = append(*c, Change{kind, path, fmt.Sprintf(format, args...)})
}
