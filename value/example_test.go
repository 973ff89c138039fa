package value_test

import (
	"fmt"
	"log"

	"github.com/treelang/treelang/value"
)

func Example() {
	order, err := value.Parse([]byte(`{"id": 9007199254740993, "total": 2.0, "items": ["tea"]}`))
	if err != nil {
		log.Panic(err)
	}
	for name, field := range order.Fields() {
		fmt.Println(name, field.Kind(), field)
	}

	var typed struct {
		ID    int64    `json:"id"`
		Items []string `json:"items"`
	}
	err = order.Decode(&typed)
	fmt.Println(typed, err)
	// Output:
	// id integer 9007199254740993
	// total number 2.0
	// items array ["tea"]
	// {9007199254740993 [tea]} <nil>
}
