// Embed runs a plan on a tool that is a Go function.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/tool"
)

const plan = `
prices = {item: price(item) for item in ["tea", "rice", "salt"]}
{"dearest": max(prices, key=prices.get), "total": sum(prices.values())}
`

type priceArgs struct {
	Item string `json:"item" jsonschema:"the name of an item"`
}

func price(_ context.Context, args priceArgs) (int, error) {
	cents, ok := map[string]int{"tea": 450, "rice": 210, "salt": 90}[args.Item]
	if !ok {
		return 0, fmt.Errorf("there is no %s", args.Item)
	}
	return cents, nil
}

func main() {
	// The tool only reads, so its three calls overlap.
	tools := tool.NewSet(tool.Func("price", "Gives the price of an item in cents.", price, tool.WithEffects(tool.ReadOnly)))
	program, err := treelang.Compile(plan, treelang.Options{Tools: tools})
	if err != nil {
		log.Fatal(err)
	}
	result, err := program.Run(context.Background(), treelang.RunOptions{Limits: treelang.Limits{ToolCalls: 10}})
	if err != nil {
		log.Fatal(err)
	}
	var basket struct {
		Dearest string
		Total   int
	}
	if err := result.Decode(&basket); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d cents in all; %s is dearest\n", basket.Total, basket.Dearest)
}
