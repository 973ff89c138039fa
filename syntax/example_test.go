package syntax_test

import (
	"fmt"

	"github.com/treelang/treelang/syntax"
)

func Example() {
	program, err := syntax.ParsePlan(`shop.get_order(order_id="O1001")["total"]*2`)
	if err != nil {
		panic(err)
	}
	syntax.WalkPaths(program, func(n syntax.Node, path syntax.Path) bool {
		if _, ok := n.(*syntax.Apply); ok {
			fmt.Println("a call at", path)
		}
		return true
	})
	text, _ := syntax.Plan(program)
	fmt.Print(text)
	// Output:
	// a call at /body/0/body/0/value/left/object
	// shop.get_order(order_id="O1001")["total"] * 2
}

func ExampleParse() {
	_, err := syntax.Parse([]byte(`{"type": "program", "schema_version": "2.0", "body": [
		{"type": "toolcall", "tool": "now"},
		{"type": "variable", "name": "n"}]}`))
	fmt.Println(err)
	// Output:
	// /body/0: the node type "toolcall" is unknown (did you mean "tool_call"?)
	// /body/1: the variable "n" is not a parameter of an enclosing function
}
