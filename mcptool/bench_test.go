package mcptool

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/treelang/treelang/tool"
	"github.com/treelang/treelang/value"
)

// BenchmarkStdioCalls makes 10,000 calls with 16 in flight, through a Pool and in a
// hand-written loop on the SDK, by turns. Both speak the same version of the
// protocol to the same server.
func BenchmarkStdioCalls(b *testing.B) {
	s := fake("s", "")
	echo := find(connect(b, nil, s), "echo")
	cmd, err := s.command("")
	if err != nil {
		b.Fatal(err)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "loop"}, nil).Connect(b.Context(),
		&mcp.CommandTransport{Command: cmd}, &mcp.ClientSessionOptions{ProtocolVersion: handshakeProtocol})
	if err != nil {
		b.Fatal(err)
	}
	defer session.Close()

	var ours, theirs time.Duration
	for b.Loop() {
		ours += timeCalls(b, func(n int64) error {
			_, err := echo.Call(b.Context(), tool.Args{{Name: "z", Value: value.Int(n)}})
			return err
		})
		theirs += timeCalls(b, func(n int64) error {
			_, err := session.CallTool(b.Context(), &mcp.CallToolParams{Name: "echo", Arguments: map[string]any{"z": n}})
			return err
		})
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()/float64(b.N), "pool-s")
	b.ReportMetric(theirs.Seconds()/float64(b.N), "loop-s")
	b.ReportMetric(ours.Seconds()/theirs.Seconds(), "pool/loop")
}

func timeCalls(b *testing.B, call func(n int64) error) time.Duration {
	start := time.Now()
	var next atomic.Int64
	var workers sync.WaitGroup
	for range 16 {
		workers.Go(func() {
			for n := next.Add(1); n <= 10_000; n = next.Add(1) {
				if err := call(n); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	workers.Wait()
	return time.Since(start)
}
