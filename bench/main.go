// Command bench runs the same work on Treelang and on other interpreters for Go, checks
// that all give the same result, and prints a table of ratios to the fastest peer.
package main

import (
	"flag"
	"fmt"
	"log"
	"runtime"
	"slices"
	"strings"
	"time"
)

// A work is one job with the result that every engine must give.
type work struct{ name, want string }

var works = []work{
	{"recursion", "46368"},
	{"host calls", "0"},
	{"records", topCustomers()},
	{"cold plan", "item-10 scored 30"},
	{"warm plan", "item-10 scored 30"},
}

// An engine sets each work up, and gives the function to time.
type engine struct {
	name string
	peer bool // the goals are set against it
	jobs map[string]func() func() any
	// wait starts one run that stops at its first call until release is closed, and
	// returns what keeps that run alive.
	wait func() func(release <-chan struct{}) any
}

var engines = []engine{treelangEngine(false), treelangEngine(true), starlarkEngine, gojaEngine, luaEngine, exprEngine, celEngine}

func must[T any](v T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return v
}

type sample struct {
	time   time.Duration
	allocs uint64
}

func measure(job func() any, least time.Duration) sample {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	began, n := time.Now(), 0
	for batch := 1; time.Since(began) < least; batch = min(2*batch, n/8+1) {
		for range batch {
			job()
		}
		n += batch
	}
	took := time.Since(began)
	runtime.ReadMemStats(&after)
	return sample{took / time.Duration(n), (after.Mallocs - before.Mallocs) / uint64(n)}
}

// race measures the engines in turn, round after round, so that a busy moment falls on all.
func race(w work, engines []engine, rounds int, least time.Duration) {
	samples := map[string][]sample{}
	for range rounds {
		for _, e := range engines {
			if setUp := e.jobs[w.name]; setUp != nil {
				job := setUp()
				if got := fmt.Sprint(job()); got != w.want {
					log.Fatalf("%s on %s gave %s, not %s", w.name, e.name, got, w.want)
				}
				samples[e.name] = append(samples[e.name], measure(job, least))
			}
		}
	}
	median := func(name string) sample {
		slices.SortFunc(samples[name], func(a, b sample) int { return int(a.time - b.time) })
		return samples[name][rounds/2]
	}
	best := time.Hour
	for _, e := range engines {
		if e.peer {
			best = min(best, median(e.name).time)
		}
	}
	for _, e := range engines {
		if samples[e.name] != nil {
			m := median(e.name)
			fmt.Printf("| %s | %s | %.1f µs | %.2f | %d |\n", w.name, e.name, m.time.Seconds()*1e6, float64(m.time)/float64(best), m.allocs)
		}
	}
}

func main() {
	rounds := flag.Int("rounds", 7, "measurements of each engine, of which the median is shown")
	least := flag.Duration("time", 300*time.Millisecond, "the least time of one measurement")
	only := flag.String("only", "", "run the work whose name holds this text")
	treelang := flag.String("treelang", "", "the built command, to measure its start-up")
	hello := flag.String("hello", "", "the built ./hello, to measure it against")
	flag.Parse()
	fmt.Println("| Work | Engine | Time | Ratio to the fastest peer | Allocations |\n|---|---|---|---|---|")
	for _, w := range works {
		if strings.Contains(w.name, *only) {
			race(w, engines, *rounds, *least)
		}
	}
	if w, commands := startUp(*treelang, *hello); *treelang != "" && strings.Contains(w.name, *only) {
		race(w, commands, *rounds, *least)
	}
	if strings.Contains("waiting runs", *only) {
		waitingRuns()
	}
}
