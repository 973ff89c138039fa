package plannertest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/treelang/treelang/planner"
	"github.com/treelang/treelang/planner/plannertest"
)

func Example() {
	model := plannertest.New("6 *", "6 * 7") // the first reply needs a repair
	p, err := planner.New(planner.Options{Model: model})
	if err != nil {
		log.Fatal(err)
	}
	draft, err := p.Generate(context.Background(), "What are six sevens?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(draft.Source, "after", len(model.Requests()), "requests")
	// Output: 6 * 7 after 2 requests
}
