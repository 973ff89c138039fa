package journal_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/journal"
	"github.com/treelang/treelang/tool"
)

func Example() {
	bankIsDown := true
	refund := tool.Func("refund", "Refunds an order.", func(_ context.Context, in struct {
		Order int `json:"order"`
	}) (bool, error) {
		if in.Order == 3 && bankIsDown {
			return false, errors.New("the bank is down")
		}
		fmt.Println("refunded", in.Order)
		return true, nil
	})
	const source = "all([refund(order) for order in (1, 2, 3)])"
	program, err := treelang.Compile(source, treelang.Options{Tools: tool.NewSet(refund)})
	if err != nil {
		log.Fatal(err)
	}
	job := journal.Job{Program: program, Source: source}

	store := journal.InMemory() // or journal.New("runs.db", journal.Options{})
	defer store.Close()
	run := store.Start()
	_, err = run.Execute(context.Background(), job)
	run.Close()
	fmt.Println("failed:", errors.Is(err, treelang.ErrTool))

	bankIsDown = false
	run, _, err = store.Resume(run.ID()) // with a file, in any later process
	if err != nil {
		fmt.Println(err)
		return
	}
	defer run.Close()
	result, err := run.Execute(context.Background(), job)
	fmt.Println(result.Value, err)
	// Output:
	// refunded 1
	// refunded 2
	// failed: true
	// refunded 3
	// true <nil>
}
