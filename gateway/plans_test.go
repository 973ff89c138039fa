package gateway

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/text/encoding/unicode"

	"github.com/treelang/treelang/policy"
	"github.com/treelang/treelang/tool"
	"github.com/treelang/treelang/value"
)

func TestASavedPlanIsATool(t *testing.T) {
	t.Parallel()
	for _, version := range []string{withSessions, sessionlessVersion} {
		plans, changed := NewPlans(filepath.Join(t.TempDir(), "plans")), make(chan struct{}, 16)
		g := start(t, newShop().tools(), Options{Plans: plans})
		c := connectWith(t, g, version, &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} }})
		c.save("zig", "def main(n: int):\n    return shop.echo(n) + 1").says("Saved")
		<-changed
		c.save("add_two", "def main(n: int):\n    return shop.refund(zig(n=zig(n=n)))").says("Saved")
		c.call("add_two", "n", 9007199254740993).gives("9007199254740995")
		c.call("add_two", "n", "one").fails("n")

		c.save("zig", "def main(n: int):\n    return add_two(n=n)").fails("cannot call itself")
		c.save("zig", "def main(m: int):\n    return m").fails("would break", "add_two")
		c.save("zig", "def main(n: int):\n    return n + 10").says("Replaced")
		c.save("faulty", "shop.nothing()").fails("Line 1", "not saved")

		c = connect(t, start(t, newShop().tools(), Options{Plans: plans}))
		c.call("add_two", "n", 1).gives("21")
		if listed := c.tools(); !listed["zig"].Annotations.ReadOnlyHint || listed["add_two"].Annotations.ReadOnlyHint || listed["faulty"] != nil {
			t.Errorf("the tools are %v", listed)
		}
	}
}

func TestSavedPlansFollowTheirFilesAndTools(t *testing.T) { synctest.Test(t, followFilesAndTools) }

func followFilesAndTools(t *testing.T) {
	plans := NewPlans(t.TempDir())
	g := start(t, nil, Options{Plans: plans})
	c := connect(t, g)
	if err := plans.Save(Plan{"relay", "Relays.", "shop.echo(1)"}); err != nil {
		t.Fatal(err)
	}
	g.reloadPlans()
	c.run("relay()").fails("saved plan relay cannot be used", "shop")
	g.SetTools(tool.NewSet(newShop().tools()...))
	c.call("relay").gives("1")

	// A tool that comes later is not hidden.
	g.SetTools(tool.NewSet(append(newShop().tools(), tool.Func("relay", "Is real.", func(context.Context, struct{}) (int, error) { return 2, nil }, tool.OnServer("new")))...))
	c.run("relay()").gives("2")
	c.call(searchTools, "query", "").says("relay is the name of another tool")
	g.SetTools(tool.NewSet(newShop().tools()...))

	if err := plans.Remove("relay"); err != nil {
		t.Fatal(err)
	}
	time.Sleep(2 * tendPeriod)
	if c.tools()["relay"] != nil {
		t.Error("the plan was not withdrawn")
	}
}

func TestANameCannotLeaveOrHide(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	plans := NewPlans(filepath.Join(root, "plans"))
	c := connect(t, start(t, newShop().tools(), Options{Plans: plans, Reserved: []string{"hosts_own"}}))
	for _, name := range []string{"", "..", "../outside", `..\outside`, filepath.Join(root, "outside"), "a.b", "a:b", "a b", "a\n", "é", "1a", strings.Repeat("n", 41)} {
		c.save(name, "1").fails("cannot name a plan")
		if _, err := plans.Read(name); err == nil || errors.Is(err, fs.ErrNotExist) || plans.Remove(name) == nil {
			t.Errorf("%q was looked for: %v", name, err)
		}
	}
	for _, name := range []string{"run_plan", "wait_run", "hosts_own", "refund", "shop_refund", "shop", "add", "now", "len", "json", "for", "main", "raw", "parallel", "result_abcdefghijklmnop"} {
		c.save(name, "1").fails("is the name of")
	}
	if left, _ := os.ReadDir(root); len(left) > 0 {
		t.Errorf("something was written: %v", left)
	}
	c.save("Total", "1").says("Saved")
	c.save("total", "2").fails("but for its case")
}

func TestThePolicyAppliesToSavedPlans(t *testing.T) {
	t.Parallel()
	s, plans := newShop(), NewPlans(t.TempDir())
	c := connect(t, start(t, s.tools(), Options{Plans: plans}))
	for name, plan := range map[string]string{"peek": "shop.secret(1)", "banned": "1", "guarded": "shop.echo(1)", "small": "def main(n: int):\n    return n"} {
		c.save(name, plan).says("Saved")
	}
	c = connect(t, start(t, s.tools(), Options{Plans: plans, Policy: &policy.Policy{
		Deny: []string{"shop.secret", "banned"}, Confirm: []string{"guarded"},
		Arguments: map[string]value.Value{"small": literal(`{"properties":{"n":{"maximum":5}}}`)},
	}}))
	if listed := c.tools(); listed["peek"] != nil || listed["banned"] != nil {
		t.Errorf("the tools are %v", listed)
	}
	c.run("peek()").fails("shop.secret")
	c.run("banned()").fails("banned")
	c.call("guarded").fails("confirmation")
	c.call("small", "n", 5).gives("5")
	c.call("small", "n", 6).fails("at most 5")
	s.made(t)
}

func TestFormatOne(t *testing.T) {
	t.Parallel()
	stored := NewPlans("testdata/plans")
	connect(t, start(t, nil, Options{Plans: stored})).call("greet", "name", "Ada").gives(`"Hello, Ada."`)
	want, err := stored.Read("greet")
	if err != nil || want.Description != "Greets somebody.\n\nIt returns the greeting." || !strings.HasPrefix(want.Source, "# A comment") {
		t.Fatalf("got %+v, %v", want, err)
	}
	text, _ := want.text()
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	plans := NewPlans(t.TempDir())
	for content, failure := range map[string]string{
		text: "", "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"): "", utf16: "", "\n\n" + text: "",
		strings.Replace(text, "format 1", "format 2", 1): "upgrade",
		strings.ReplaceAll(text, "#:", "#"):              "needs a description",
		"1 + 1":                                          "first line",
		"":                                               "first line",
		"\xff\x00":                                       "greet.plan",
	} {
		if err := os.WriteFile(filepath.Join(plans.Dir(), "greet.plan"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := plans.List()
		if failure == "" && (err != nil || got[0] != want) || failure != "" && (err == nil || !strings.Contains(err.Error(), failure)) {
			t.Errorf("%.40q gave %v, %v", content, got, err)
		}
	}
}

func FuzzPlanFile(f *testing.F) {
	f.Add("Adds.\n\n#: twice", "#: not a description\n1 + 1")
	f.Add("\xfe\xff \x01", "1")
	f.Add("a\rb", "\n\n1\r\n")
	f.Fuzz(func(t *testing.T, description, source string) {
		_, _ = parsePlan("p", planHeader+source)
		text, err := Plan{"p", description, source}.text()
		if err != nil {
			return
		}
		want := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimSuffix(source, "\n") + "\n")
		if got, err := parsePlan("p", text); err != nil || got.Source != want {
			t.Errorf("%q came back as %q, %v", text, got, err)
		}
	})
}

func TestASavedPlanThatFailsGoesOn(t *testing.T) {
	t.Parallel()
	s := newShop()
	c := connect(t, start(t, s.tools(), Options{Plans: NewPlans(t.TempDir())}))
	c.save("share", "def main(n: int):\n    return shop.refund(6) // n").says("Saved")
	id := c.call("share", "n", 0).fails("have happened (1)", "a plan that calls share(...)").field("run")
	c.run("share(n=2)", "resume", id).gives("3")
	s.made(t, "refund 6")
}
