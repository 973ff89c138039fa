package anthropic_test

import (
	"fmt"
	"log"

	"github.com/treelang/treelang/planner"
	"github.com/treelang/treelang/planner/anthropic"
)

// New sends nothing. Pass the model to [planner.New].
func ExampleNew() {
	model, err := anthropic.New(planner.ModelOptions{Model: "claude-haiku-4-5", APIKey: "your key"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Name())
	// Output: claude-haiku-4-5
}
