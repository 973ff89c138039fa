package planner_test

import (
	"context"
	"fmt"
	"log"

	"github.com/treelang/treelang/planner"
	"github.com/treelang/treelang/planner/plannertest"
	"github.com/treelang/treelang/tool"
)

func Example() {
	type city struct {
		Name string `json:"name"`
	}
	population := tool.Func("population", "Gives a city's population.", func(_ context.Context, c city) (int, error) {
		return map[string]int{"Oslo": 700000, "Bergen": 290000}[c.Name], nil
	}, tool.WithEffects(tool.ReadOnly))

	// A real program takes its model from openai.New or anthropic.New.
	model := plannertest.New(`sum(population(name=c) for c in ["Oslo", "Bergen"])`)
	p, err := planner.New(planner.Options{Model: model, Tools: tool.NewSet(population)})
	if err != nil {
		log.Fatal(err)
	}
	answer, err := p.Ask(context.Background(), "How many live in Oslo and Bergen?", planner.AskOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Value)
	// Output: 990000
}
