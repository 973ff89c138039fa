package mcptool_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/treelang/treelang/mcptool"
	"github.com/treelang/treelang/tool"
	"github.com/treelang/treelang/value"
)

func Example() {
	shop := startShop()
	defer shop.Close()

	// ReadConfig does the same for a file.
	servers, err := mcptool.ParseConfig("mcp.json", `{"mcpServers": {"shop": {"url": "`+shop.URL+`"}}}`)
	if err != nil {
		log.Panic(err)
	}
	ctx := context.Background()
	pool, err := mcptool.Connect(ctx, servers, nil)
	if err != nil {
		log.Panic(err)
	}
	defer pool.Close()

	// Give tool.NewSet(pool.Tools()...) to treelang.Compile, or call a tool yourself.
	stock := pool.Tools()[0]
	result, err := stock.Call(ctx, tool.Args{{Name: "item", Value: value.String("tea")}})
	fmt.Println(stock.ID(), result, err)
	// Output: shop.stock {"left":3} <nil>
}

func startShop() *httptest.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "stock"},
		func(_ context.Context, _ *mcp.CallToolRequest, in map[string]string) (*mcp.CallToolResult, map[string]int, error) {
			return nil, map[string]int{"left": map[string]int{"tea": 3}[in["item"]]}, nil
		})
	return httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
}
