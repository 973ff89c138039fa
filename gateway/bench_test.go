package gateway

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"
)

// BenchmarkSingleCall makes one call directly and through a gateway in turn, each
// a process on stdio, and reports the medians.
func BenchmarkSingleCall(b *testing.B) {
	spawn := func(b *testing.B, env ...string) *client {
		cmd := exec.Command(os.Args[0]) //nolint:noctx // closing the session ends it
		cmd.Env = append(os.Environ(), env...)
		return dial(b, &mcp.CommandTransport{Command: cmd}, withSessions, nil)
	}
	for _, kind := range []string{"journal", "no-journal"} {
		b.Run(kind, func(b *testing.B) {
			dir := map[string]string{"journal": b.TempDir()}[kind]
			direct, gateway := spawn(b, roleVariable+"=upstream"), spawn(b, roleVariable+"=gateway", journalVariable+"="+dir)
			timed := func(c *client, name, argument string, v any) float64 {
				began := time.Now()
				if result, err := c.CallTool(b.Context(), &mcp.CallToolParams{Name: name, Arguments: map[string]any{argument: v}}); err != nil || result.IsError {
					b.Fatal(result, err)
				}
				return float64(time.Since(began).Microseconds())
			}
			var alone, through []float64
			for i := 0; b.Loop(); i++ {
				alone = append(alone, timed(direct, "echo", "value", i))
				through = append(through, timed(gateway, runPlan, "plan", fmt.Sprintf("up.echo(value=%d)", i)))
			}
			median := func(times []float64) float64 { slices.Sort(times); return times[len(times)/2] }
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(alone), "direct-µs")
			b.ReportMetric(median(through)-median(alone), "added-µs")
		})
	}
}

// BenchmarkSessions runs 10,000 plans in 200 HTTP sessions with a journal, and kills the
// upstream server on the way. It fails for a wrong answer, a goroutine left or a heap that grows.
func BenchmarkSessions(b *testing.B) {
	before := goleak.IgnoreCurrent()
	b.Cleanup(func() { goleak.VerifyNone(b, before) })
	for b.Loop() {
		heap, retried := crowd(b, 200, 50)
		if heap[len(heap)-1] > 1.25*heap[0] {
			b.Errorf("the heap grew: %.1f MiB", heap)
		}
		b.Logf("MiB in use after each fifth of the plans: %.1f", heap)
		b.ReportMetric(float64(retried), "failed-then-retried")
	}
	b.ReportMetric(float64(b.N)*10000/b.Elapsed().Seconds(), "plans/s")
}

func TestSessionsOutliveAKilledServer(t *testing.T) {
	t.Parallel()
	crowd(t, 8, 5)
}

// crowd runs plans from many sessions at once, in five waves. It returns the size of the
// heap after each, and how many plans failed and were sent again.
func crowd(t testing.TB, sessions, plansEach int) (heap []float64, retried int64) {
	const waves = 5
	url := listen(t, inFront(t, Options{Journal: onDisk(t)}, process("up", "upstream")), HTTPOptions{})
	clients := make([]*client, sessions+1)
	for i := range clients {
		transport := &http.Transport{}
		t.Cleanup(transport.CloseIdleConnections)
		clients[i] = dial(t, &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: transport}}, withSessions, nil)
	}
	var (
		numbers, failures atomic.Int64
		killed            string
	)
	for wave := range waves {
		var busy sync.WaitGroup
		for _, c := range clients[1:] {
			busy.Go(func() {
				for range plansEach / waves {
					failures.Add(insist(c, numbers.Add(1)))
				}
			})
		}
		if wave == 2 {
			killed = killUpstream(t, clients[0])
		}
		busy.Wait()
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&stats)
		heap = append(heap, float64(stats.HeapAlloc)/(1<<20))
	}
	if clients[0].run("up.pid()").says().field("result") == killed {
		t.Error("the server was not restarted")
	}
	return heap, failures.Load()
}

// insist sends a plan whose answer depends on n until it gets one, and counts the failures.
func insist(c *client, n int64) (failures int64) {
	params := &mcp.CallToolParams{Name: runPlan, Arguments: map[string]any{"plan": fmt.Sprintf("sum(up.echo(%d * k) for k in (1, 2))", n)}}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		result, err := c.CallTool(c.t.Context(), params)
		if err != nil {
			c.t.Error(err)
			return failures
		}
		if !result.IsError {
			if got, want := result.Content[0].(*mcp.TextContent).Text, fmt.Sprintf(`{"result":%d,"log":"","calls":2}`, 3*n); got != want {
				c.t.Errorf("got %s, want %s", got, want)
			}
			return failures
		}
		failures++
	}
	c.t.Errorf("plan %d never succeeded", n)
	return failures
}
