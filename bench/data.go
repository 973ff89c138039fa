package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

type order struct {
	id               int
	customer, status string
	total            int
}

func orders() []order {
	all := make([]order, 100_000)
	for i := range all {
		all[i] = order{i, "C" + strconv.Itoa(i*7919%1000), []string{"open", "shipped", "delivered"}[i%3], i * i % 9973}
	}
	return all
}

// topCustomers is the result of the records work: the ten largest, joined by commas.
func topCustomers() string {
	totals := map[string]int{}
	for _, o := range orders() {
		if o.status == "open" {
			totals[o.customer] += o.total
		}
	}
	names := slices.SortedFunc(maps.Keys(totals), func(a, b string) int { return cmp.Compare(totals[b], totals[a]) })
	return strings.Join(names[:10], ",")
}

// item is the Go function of the plan: it gives a small object.
func item(id int64) (next int64, name string, score int64) {
	return id + 1, "item-" + strconv.FormatInt(id, 10), 3 * id
}

// tenCalls writes the ten calls of the plan. line is given the number of a call and its
// argument, and field the number of the call whose result it reads.
func tenCalls(line, field string) string {
	text := fmt.Sprintf(line, 1, "1")
	for i := 2; i <= 10; i++ {
		text += fmt.Sprintf(line, i, fmt.Sprintf(field, i-1))
	}
	return text
}
