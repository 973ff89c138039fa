package run_test

import (
	"flag"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/tool"
)

var plans = flag.Uint64("plans", 300, "how many random plans to try")

func TestLookAheadChangesNothing(t *testing.T) {
	var overlapped, finished, faults uint64
	for seed := range *plans {
		source, mayFail := randomPlan(seed)
		random := rand.New(rand.NewPCG(seed, 2))
		w := &world{latency: func(*tool.Call) time.Duration { return time.Duration(1 + random.IntN(1000)) }}
		limits := treelang.Limits{Concurrency: 2 + random.IntN(30), Nodes: 20_000, ToolCalls: 300}
		if seed%10 == 0 {
			limits.ToolCalls = 1 + random.IntN(30)
		}
		if difference := differs(compile(t, source), w, limits, mayFail); difference != "" {
			t.Errorf("seed %d:\n%s\n%s", seed, strings.TrimPrefix(source, prelude), difference)
			if faults++; faults == 3 {
				t.FailNow()
			}
		}
		if w.peak > limits.Concurrency {
			t.Errorf("seed %d: %d calls at once, under a limit of %d", seed, w.peak, limits.Concurrency)
		}
		if w.peak > 1 {
			overlapped++
		}
		if strings.Contains(strings.Join(w.reads, ""), `"f(0)"`) {
			finished++
		}
	}
	t.Logf("%d plans: %d overlapped calls, %d came to their last read", *plans, overlapped, finished)
	if overlapped < *plans*8/10 || finished < *plans*7/10 {
		t.Error("too few plans exercise look-ahead")
	}
}

// In each plan the scout comes to a method of an unknown object, and then skips its call.
func TestASkippedCallOfAMethodStillChangesItsObject(t *testing.T) {
	for _, source := range []string{
		"try:\n  rows[get(1) % 2].update(n=next((n for n in zs if get(c) > 2), 0))\nfinally:\n  pass",
		"try:\n  rows[get(1) % 2].update(**{'n': next((n for n in zs if get(c) > 2), 0)})\nfinally:\n  pass",
		"change = rows[get(1) % 2].update\nif get(2) >= 0:\n  change(n=9)",
	} {
		w := &world{latency: func(c *tool.Call) time.Duration { return time.Duration(c.ID) }}
		if difference := differs(compile(t, prelude+source+"\nget(rows)"), w, treelang.Limits{}, false); difference != "" {
			t.Errorf("%s\n%s", source, difference)
		}
	}
}
