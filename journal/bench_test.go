package journal_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/journal"
	"github.com/treelang/treelang/mcptool"
	"github.com/treelang/treelang/tool"
)

const serveVariable = "JOURNAL_TEST_SERVE"

// TestMain lets the test binary be an MCP server whose one tool answers at once.
func TestMain(m *testing.M) {
	if os.Getenv(serveVariable) == "" {
		m.Run()
		return
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "echo"}, nil)
	server.AddTool(&mcp.Tool{
		Name: "echo", InputSchema: json.RawMessage(`{"type":"object","properties":{"id":{"type":"integer"}}}`),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
	}, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(request.Params.Arguments)}}}, nil
	})
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

// BenchmarkStdio makes 1,000 read-only calls without the journal and with it, by turns,
// and reports the median of what the journal adds: with its file open, as in the gateway,
// and with opening and closing the file too, as in one command.
func BenchmarkStdio(b *testing.B) {
	const source = "len([s.echo(n) for n in range(1000)])"
	server := mcptool.Server{Name: "s", Command: must(os.Executable()), Env: map[string]string{serveVariable: "true"}}
	pool := must(mcptool.Connect(b.Context(), []mcptool.Server{server}, nil))
	defer pool.Close()
	job := journal.Job{Program: must(treelang.Compile(source, treelang.Options{Tools: tool.NewSet(pool.Tools()...)})), Source: source}
	open, path := journal.New(filepath.Join(b.TempDir(), "journal.db"), journal.Options{}), filepath.Join(b.TempDir(), "journal.db")
	defer open.Close()

	plain := func() { must(job.Program.Run(b.Context(), job.Options)) }
	execute := func(store *journal.Store) {
		run := store.Start()
		defer run.Close()
		must(run.Execute(b.Context(), job))
	}
	warm := func() { execute(open) }
	cold := func() {
		store := journal.New(path, journal.Options{})
		defer store.Close()
		execute(store)
	}
	seconds := func(work func()) float64 {
		began := time.Now()
		work()
		return time.Since(began).Seconds()
	}
	warm()
	cold()
	var times, warmRatios, coldRatios []float64
	for b.Loop() {
		withOpen, base := seconds(warm), seconds(plain)
		times, warmRatios, coldRatios = append(times, base), append(warmRatios, withOpen/base), append(coldRatios, seconds(cold)/base)
	}
	median := func(xs []float64) float64 { return slices.Sorted(slices.Values(xs))[len(xs)/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*median(times), "ms-without")
	b.ReportMetric(100*(median(warmRatios)-1), "%-added")
	b.ReportMetric(100*(median(coldRatios)-1), "%-added-with-opening")
}

// BenchmarkCall gives the journal's own cost for one call of a tool that takes no time.
func BenchmarkCall(b *testing.B) {
	for name, effects := range map[string]tool.Effects{"read": tool.ReadOnly, "write": 0} {
		b.Run(name, func(b *testing.B) {
			echo := tool.Func("echo", "", func(_ context.Context, in struct{ N int }) (int, error) { return in.N, nil }, tool.WithEffects(effects), tool.Instant())
			source := fmt.Sprintf("for n in range(%d):\n    echo(n)", b.N)
			job := journal.Job{Program: must(treelang.Compile(source, treelang.Options{Tools: tool.NewSet(echo)})), Source: source}
			job.Options.Limits.ToolCalls = b.N
			store := journal.New(filepath.Join(b.TempDir(), "journal.db"), journal.Options{})
			defer store.Close()
			run := store.Start()
			defer run.Close()
			b.ReportAllocs()
			must(run.Execute(b.Context(), job))
		})
	}
}
