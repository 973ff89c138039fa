package gateway_test

import (
	"context"
	"fmt"
	"log"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/treelang/treelang/gateway"
	"github.com/treelang/treelang/tool"
)

// The gateway's tools join those of a server of your own.
func Example() {
	type item struct {
		Name string `json:"name"`
	}
	stock := tool.Func("stock", "Counts an item.", func(_ context.Context, in item) (int, error) {
		return map[string]int{"tea": 3, "salt": 4}[in.Name], nil
	}, tool.WithEffects(tool.ReadOnly))

	server := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	g, err := gateway.New(gateway.Options{Tools: tool.NewSet(stock), Server: server})
	if err != nil {
		log.Fatal(err)
	}
	defer g.Close()

	fmt.Println(runPlan(server, `sum(stock(name) for name in ["tea", "salt"])`))
	// Output: {"result":7,"log":"","calls":2} <nil>
}

// runPlan plays the client.
func runPlan(server *mcp.Server, plan string) (string, error) {
	ctx := context.Background()
	near, far := mcp.NewInMemoryTransports()
	if _, err := server.Connect(ctx, far, nil); err != nil {
		return "", err
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "client"}, nil).Connect(ctx, near, nil)
	if err != nil {
		return "", err
	}
	defer session.Close()
	reply, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "run_plan", Arguments: map[string]any{"plan": plan}})
	if err != nil {
		return "", err
	}
	return reply.Content[0].(*mcp.TextContent).Text, nil
}
