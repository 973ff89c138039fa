package temporal_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"

	"go.temporal.io/sdk/client"

	"github.com/treelang/treelang/temporal"
	"github.com/treelang/treelang/tool"
)

// This needs a server, such as "temporal server start-dev". It prints [1,4,9].
func Example() {
	c, err := client.Dial(client.Options{HostPort: os.Getenv("TEMPORAL_ADDRESS"), Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	// For several machines, the store must be a directory that they share.
	cluster := temporal.Cluster{Client: c, Store: temporal.Dir(filepath.Join(os.TempDir(), "treelang-store"))}
	tools := tool.NewSet(tool.Func("square", "Squares a number.", func(_ context.Context, in struct{ N int }) (int, error) {
		return in.N * in.N, nil
	}, tool.WithEffects(tool.ReadOnly)))

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() { // usually in other processes
		if err := cluster.Work(ctx, temporal.WorkerOptions{Tools: func() *tool.Set { return tools }}); err != nil {
			log.Print(err)
		}
	}()

	result, err := cluster.Run(ctx, temporal.Job{Source: "[square(n) for n in (1, 2, 3)]", Tools: tools})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(result.Value)
}
