package treelang_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/syntax"
	"github.com/treelang/treelang/tool"
	"github.com/treelang/treelang/value"
)

func Example() {
	type Item struct {
		SKU string `json:"sku"`
	}
	stock := tool.Func("stock", "Units in stock.", func(_ context.Context, in Item) (int, error) {
		return map[string]int{"tea": 12, "mug": 0, "pot": 3}[in.SKU], nil
	}, tool.WithEffects(tool.ReadOnly))

	program, err := treelang.Compile(`[s for s in ["tea", "mug", "pot"] if stock(s) < 5]`, treelang.Options{Tools: tool.NewSet(stock)})
	if err != nil {
		log.Fatal(err)
	}
	result, err := program.Run(context.Background(), treelang.RunOptions{}) // the three calls overlap
	fmt.Println(result.Value, err)
	// Output: ["mug","pot"] <nil>
}

func ExampleCompile_faults() {
	_, err := treelang.Compile("total = multiply(6, 7)\nprint(totl)", treelang.Options{})
	var faults syntax.Faults
	if errors.As(err, &faults) {
		fmt.Println(faults[0].Code, "at", faults[0])
	}
	// Output: unknown_name at line 2, column 7: the name totl is not defined (did you mean total?)
}

func ExampleResult_Decode() {
	program, err := treelang.Compile(`
def main(prices: list[float]):
    return {"count": len(prices), "highest": max(prices)}`, treelang.Options{})
	if err != nil {
		log.Fatal(err)
	}
	inputs, err := value.Of(map[string]any{"prices": []float64{9.5, 24.95}})
	if err != nil {
		log.Fatal(err)
	}
	result, err := program.Run(context.Background(), treelang.RunOptions{Inputs: inputs})
	if err != nil {
		log.Fatal(err)
	}
	var summary struct {
		Count   int     `json:"count"`
		Highest float64 `json:"highest"`
	}
	fmt.Println(result.Decode(&summary), summary)
	// Output: <nil> {2 24.95}
}

func ExampleError() {
	program, err := treelang.Compile("while True:\n    pass", treelang.Options{})
	if err != nil {
		log.Fatal(err)
	}
	_, err = program.Run(context.Background(), treelang.RunOptions{Limits: treelang.Limits{Nodes: 1000}})
	var failure *treelang.Error
	if errors.Is(err, treelang.ErrLimit) && errors.As(err, &failure) {
		fmt.Println(failure.Limit)
	}
	// Output: nodes
}

func ExampleEvent() {
	program, err := treelang.Compile("multiply(6, 7)", treelang.Options{})
	if err != nil {
		log.Fatal(err)
	}
	_, err = program.Run(context.Background(), treelang.RunOptions{Observe: func(e treelang.Event) {
		fmt.Println(e.Kind, e.Call.Tool.Name, e.Call.Args, e.Outcome.Value)
	}})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// started multiply {"a":6,"b":7} null
	// finished multiply {"a":6,"b":7} 42
}
