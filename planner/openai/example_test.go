package openai_test

import (
	"fmt"
	"log"

	"github.com/treelang/treelang/planner"
	"github.com/treelang/treelang/planner/openai"
)

// New sends nothing. Pass the model to [planner.New].
func ExampleNew() {
	model, err := openai.New(planner.ModelOptions{Model: "qwen3", BaseURL: "http://localhost:11434/v1"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Name())
	// Output: qwen3
}
