package transform_test

import (
	"fmt"

	"github.com/treelang/treelang/syntax"
	"github.com/treelang/treelang/transform"
	"github.com/treelang/treelang/value"
)

// A pass of your own, chained with Optimize.
func Example() {
	program, _ := syntax.ParsePlan(`mail.send(to="me" if DRY_RUN else "everyone", retries=2 * 3)`)
	dryRun := transform.Replacing("set-dry-run", func(n syntax.Node) (syntax.Node, string) {
		if v, ok := n.(*syntax.Variable); ok && v.Name == "DRY_RUN" {
			return &syntax.Literal{Value: value.Bool(true)}, "Set DRY_RUN."
		}
		return n, ""
	})
	result, err := transform.Apply(program, transform.Limits{}, dryRun)
	if err == nil {
		result, err = result.Then(func(p *syntax.Program) (transform.Result, error) {
			return transform.Optimize(p, nil, transform.Limits{})
		})
	}
	if err != nil {
		panic(err)
	}
	text, _ := transform.Plan(result.Tree, nil)
	fmt.Print(text)
	for _, step := range result.Lineage {
		fmt.Println(step.Name, len(step.Changes))
	}
	// Output:
	// mail.send(to="me", retries=6)
	// set-dry-run 1
	// fold-constants 2
}
