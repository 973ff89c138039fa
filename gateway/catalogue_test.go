//go:build shared

package gateway

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/treelang/treelang/tool"
)

func TestCatalogueStaysOutOfTheList(t *testing.T) {
	data, err := os.ReadFile("../../shared/datasets/mcp-catalog/tools.json")
	if err != nil {
		t.Fatal(err)
	}
	var tools []*tool.Tool
	theirs := 0
	for _, entry := range literal(string(data)).Items() {
		text := func(name string) string { s, _ := entry.Get(name).AsString(); return s }
		tools = append(tools, &tool.Tool{Server: text("server"), Name: text("name"), Description: text("description"), InputSchema: entry.Get("inputSchema")})
		theirs += len(entry.String()) - len(`"server":,`+entry.Get("server").String()) // a list does not name its server
	}
	c := connect(t, start(t, tools, Options{Plans: NewPlans(t.TempDir())}))
	listed, err := c.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	ours, _ := json.Marshal(listed)
	share := 100 * float64(len(ours)) / float64(theirs)
	t.Logf("%d bytes in place of %d for %d tools: %.2f%%", len(ours), theirs, len(tools), share)
	if share >= 3 {
		t.Error("that is not under 3%")
	}
}
