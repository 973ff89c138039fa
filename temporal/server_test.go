//go:build temporal

package temporal_test

import (
	"context"
	"flag"
	"log"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	temporallog "go.temporal.io/sdk/log"

	"github.com/treelang/treelang/temporal"
)

var (
	temporalCLI = flag.String("temporal", "temporal", "Temporal's command")
	treelangCLI = flag.String("bin", "treelang", "our command")
	shared      = flag.String("shared", "../../shared", "the folder of the conformance suites")
	calls       = flag.Int("calls", 900, "the calls of the long plan")

	address    string
	connection client.Client
)

func TestMain(m *testing.M) {
	flag.Parse()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	address = listener.Addr().String()
	_ = listener.Close()
	server := exec.Command(*temporalCLI, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	if err := server.Start(); err != nil {
		log.Fatal(err)
	}
	options := client.Options{HostPort: address, Logger: temporallog.NewStructuredLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})))}
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if connection, err = client.Dial(options); err == nil {
			break
		}
	}
	code := 1
	if err != nil {
		log.Print(err)
	} else {
		code = m.Run()
		connection.Close()
	}
	_ = server.Process.Kill()
	_ = server.Wait()
	os.Exit(code)
}

// working returns a cluster of the test's own, with one worker.
func working(t *testing.T, opts temporal.WorkerOptions) temporal.Cluster {
	t.Helper()
	cluster, done := temporal.Cluster{Client: connection, Store: temporal.Dir(t.TempDir()), Queue: t.Name()}, make(chan error)
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
	go func() { done <- cluster.Work(ctx, opts) }()
	t.Cleanup(func() {
		if stop(); <-done != nil {
			t.Error("the worker failed")
		}
	})
	return cluster
}
