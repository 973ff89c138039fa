package treelang_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/tool"
)

func mustRun(b *testing.B, p *treelang.Program, limits treelang.Limits) treelang.Stats {
	b.Helper()
	result, err := p.Run(b.Context(), treelang.RunOptions{Limits: limits})
	if err != nil {
		b.Fatal(err)
	}
	return result.Stats
}

// BenchmarkDeepRecursion reports all the memory that a run allocates, which bounds its peak.
func BenchmarkDeepRecursion(b *testing.B) {
	for _, depth := range []int{10_000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(depth), func(b *testing.B) {
			p := mustCompile(b, countdown(depth), treelang.Options{})
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			for b.Loop() {
				mustRun(b, p, treelang.Limits{CallDepth: depth + 1, ToolCalls: 2*depth + 1})
			}
			runtime.ReadMemStats(&after)
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*depth), "ns/level")
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(b.N)/(1<<20), "MiB/run")
		})
	}
}

// BenchmarkGoTool is the whole cost of calling a typed Go function, validation included.
func BenchmarkGoTool(b *testing.B) {
	type pair struct {
		A int `json:"a"`
		B int `json:"b"`
	}
	const calls = 10_000
	for name, options := range map[string][]tool.Option{"instant": {tool.Instant()}, "on a goroutine": nil} {
		b.Run(name, func(b *testing.B) {
			plus := tool.Func("plus", "Adds.", func(_ context.Context, in pair) (int, error) { return in.A + in.B, nil }, options...)
			p := mustCompile(b, fmt.Sprintf("for i in range(%d):\n  plus(i, 1)", calls), treelang.Options{Tools: tool.NewSet(plus)})
			for b.Loop() {
				mustRun(b, p, treelang.Limits{})
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*calls), "ns/call")
		})
	}
}

// BenchmarkOverlap reports wall time over the critical path, with tools that sleep.
func BenchmarkOverlap(b *testing.B) {
	const nap = 50 * time.Millisecond
	type argument struct {
		V any `json:"v"`
	}
	sleep := func(_ context.Context, in argument) (any, error) { time.Sleep(nap); return in.V, nil }
	tools := tool.NewSet(tool.Func("read", "Reads.", sleep, tool.WithEffects(tool.ReadOnly)), tool.Func("write", "Writes.", sleep))
	for _, shape := range []struct {
		name, source      string
		path, concurrency int
	}{
		{"fan-out", "[read(i) for i in range(16)]", 1, 0},
		{"diamond", "a = read(1)\nread(read(a + 1) + read(a + 2))", 3, 0},
		{"chains", "out = []\nfor i in range(16):\n  out.append(read(read(read(i) + 100) + 100))\nout", 3, 0},
		{"100 parallel roots", parallel(slices.Repeat([]string{use("write", lit(1))}, 100)...), 1, 100},
	} {
		b.Run(shape.name, func(b *testing.B) {
			p := mustCompile(b, shape.source, treelang.Options{Tools: tools})
			for b.Loop() {
				mustRun(b, p, treelang.Limits{Concurrency: shape.concurrency})
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*shape.path)/float64(nap), "x-path")
		})
	}
}

// BenchmarkLocalTools shows what look-ahead costs a program whose tools are all local.
func BenchmarkLocalTools(b *testing.B) {
	p := mustCompile(b, countdown(4000), treelang.Options{})
	for _, concurrency := range []int{1, 16} {
		b.Run(fmt.Sprint("concurrency ", concurrency), func(b *testing.B) {
			for b.Loop() {
				mustRun(b, p, treelang.Limits{Concurrency: concurrency})
			}
		})
	}
}
