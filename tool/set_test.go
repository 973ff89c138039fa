package tool_test

import (
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/treelang/treelang/tool"
)

func setOf(ids ...string) *tool.Set {
	var tools []*tool.Tool
	for _, id := range ids {
		server, name, _ := strings.Cut(id, "/")
		tools = append(tools, &tool.Tool{Server: server, Name: name})
	}
	return tool.NewSet(tools...)
}

func TestLookup(t *testing.T) {
	set := setOf("my-shop/get-sum", "my-shop/find", "kit/find", "kit/import", "kit/2fa", "kit/a-b", "kit/a_b",
		"kit/x-y", "kit/x.y", "/local", "kit/local", "kit/搜索")
	for name, want := range map[string]string{
		"get_sum": "my-shop.get-sum", "get-sum": "my-shop.get-sum", "my_shop.get_sum": "my-shop.get-sum",
		"my-shop.get-sum": "my-shop.get-sum", "my_shop.get-sum": "my-shop.get-sum", "my_shop_find": "my-shop.find",
		"find": "my_shop.find or kit.find", "kit.import_": "kit.import", "import": "kit.import", "_2fa": "kit.2fa",
		"a_b": "kit.a_b", "a_b_2": "kit.a-b", "kit.a-b": "kit.a-b", "kit.x_y": "kit.x_y_2 or kit.x_y_3", "kit.x.y": "kit.x.y",
		"local": "local", "kit.local": "kit.local", "搜索": "kit.搜索", "kit.get_sum": "none", "kit": "none",
	} {
		got := "none"
		found, err := set.Lookup(name)
		if ambiguous, ok := errors.AsType[*tool.AmbiguousError](err); ok {
			got = strings.Join(ambiguous.Choices, " or ")
		} else if !errors.Is(err, tool.ErrNotFound) {
			got = found.ID()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	if !set.HasServer("my_shop") || set.HasServer("find") || set.HasServer("") {
		t.Error("HasServer is wrong")
	}
}

func TestANilSetIsEmpty(t *testing.T) {
	var set *tool.Set
	if _, err := set.Lookup("a"); !errors.Is(err, tool.ErrNotFound) || set.All() != nil || set.Len() != 0 || set.HasServer("a") {
		t.Error("it holds something")
	}
	if got := set.Name(&tool.Tool{Server: "a-b", Name: "if"}); got != "a_b.if_" {
		t.Errorf("got %s", got)
	}
}

func TestEveryToolHasANameOfItsOwn(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	parts := []string{"", "a", "a-b", "a_b", "a.b", "a_b_2", "b", "2", "_2", "if", "if_", "é", "ü", "a_a_b"}
	inTree := regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	for range 500 {
		ids := make([]string, 12)
		for i := range ids {
			ids[i] = parts[random.IntN(5)] + "/" + parts[random.IntN(len(parts))]
		}
		set := setOf(ids...)
		for _, each := range set.All() {
			for _, name := range []string{set.Name(each), set.TreeName(each)} {
				if found, err := set.Lookup(name); found != each {
					t.Fatalf("among %q, %s is named %s, which gives %v, %v", ids, each.ID(), name, found, err)
				}
			}
			if !inTree.MatchString(set.TreeName(each)) {
				t.Fatalf("a tree cannot hold %q", set.TreeName(each))
			}
		}
	}
}
