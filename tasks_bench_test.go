//go:build shared

package treelang_test

import (
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/mcptool"
	"github.com/treelang/treelang/tool"
)

// BenchmarkTasks reports the time of all the conformance suite's task plans, each on a
// new shop server that takes 50 ms a call, with and without look-ahead.
func BenchmarkTasks(b *testing.B) {
	text, err := os.ReadFile("../shared/conformance/cases/plans/tasks.plans")
	if err != nil {
		b.Fatal(err)
	}
	plans := regexp.MustCompile(`(?m)^=== .*\n`).Split(string(text), -1)[1:]
	shop := mcptool.Server{
		Name: "shop", Command: "python3", Args: []string{"../shared/conformance/shop_server.py"},
		Env: map[string]string{"SHOP_DELAY_MS": "50"},
	}
	run := func(source string, concurrency int) treelang.Stats {
		pool, err := mcptool.Connect(b.Context(), []mcptool.Server{shop}, nil)
		if err != nil {
			b.Fatal(err)
		}
		defer pool.Close()
		return mustRun(b, mustCompile(b, source, treelang.Options{Tools: tool.NewSet(pool.Tools()...)}), treelang.Limits{Concurrency: concurrency})
	}
	for name, concurrency := range map[string]int{"look-ahead": 16, "in a row": 1} {
		b.Run(name, func(b *testing.B) {
			var elapsed time.Duration
			calls := 0
			for b.Loop() {
				for _, source := range plans {
					stats := run(source, concurrency)
					elapsed, calls = elapsed+stats.Elapsed, calls+stats.Calls
				}
			}
			b.ReportMetric(elapsed.Seconds()/float64(b.N), "s/all")
			b.ReportMetric(float64(calls)/float64(b.N), "calls")
		})
	}
}
