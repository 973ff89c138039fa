package temporal_test

import (
	"context"
	"fmt"
	"log"

	"go.temporal.io/sdk/client"

	"github.com/treelang/treelang/temporal"
)

// This needs a Temporal server on localhost. Workers are usually other processes.
func Example() {
	c, err := client.Dial(client.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	cluster := temporal.Cluster{Client: c, Store: temporal.Dir("/mnt/shared/treelang")}

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() { log.Print(cluster.Work(ctx, temporal.WorkerOptions{})) }()

	result, err := cluster.Run(ctx, temporal.Job{Source: "sleep(1)\nmultiply(6, 7)"})
	fmt.Println(result.Value, err)
}
