package gateway

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/treelang/treelang/policy"
	"github.com/treelang/treelang/value"
)

func TestALargeResultIsCutAndKept(t *testing.T) {
	t.Parallel()
	s := newShop()
	g := start(t, s.tools(), Options{MaxResult: 1000, Policy: &policy.Policy{Allow: []string{"shop.echo"}}, Plans: NewPlans(t.TempDir())})
	c := connect(t, g)
	o := c.run(`print("x" * 5000)` + "\n" + `[{"id": i} for i in range(shop.echo(3000))]`).says(`[{"id":0},{"id":1},`)
	if size := len(o.data.Get("result").String()); size > 1000 || len(o.text) > 2500 || o.field("cut", "shape") != "list[{id: int}]" || o.field("cut", "length") != "3000" {
		t.Errorf("the result has %d bytes in %s", size, o.text)
	}
	handle := o.field("cut", "handle")
	c.run("rows = " + handle + "\nrows.pop()").gives(`{"id":2999}`)
	c.run("len(" + handle + ")").gives("3000") // what a plan changes is its own
	c.run("len(" + handlePattern().FindString(o.field("log")) + "())").gives("5001")
	s.made(t, "echo 3000")

	c.save("keeps", handle).fails("cannot read a handle")
	connect(t, g).run(handle).fails("not of this session")
}

func TestHandlesOverHTTP(t *testing.T) {
	t.Parallel()
	url := listen(t, start(t, nil, Options{}), HTTPOptions{})
	for _, version := range []string{withSessions, sessionlessVersion} {
		c := connectHTTP(t, url, version, nil)
		handle := c.run(`"x" * 99999`).field("cut", "handle")
		c.run("len(" + handle + ")").gives("99999")
		connectHTTP(t, url, withSessions, nil).run(handle).fails("not of this session")
		if version == withSessions {
			connectHTTP(t, url, sessionlessVersion, nil).run(handle).fails("not of this session")
		}
	}
}

func TestAHandleKeepsItsSources(t *testing.T) {
	t.Parallel()
	s := newShop()
	p := &policy.Policy{DenyFlows: []policy.Flow{{Source: "shop.secret", Sink: "shop.refund"}}}
	c := connect(t, start(t, s.tools(), Options{Policy: p, Plans: NewPlans(t.TempDir())}))
	c.save("private", `shop.secret("s") * 99999`).says("Saved")
	handleOf := func(plan string, more ...any) string {
		t.Helper()
		o := c.run(plan, more...)
		name := handlePattern().FindString(o.text)
		if name == "" {
			t.Fatalf("no handle in %.500s", o.text)
		}
		return name + "()"
	}
	direct := handleOf(`shop.secret("s") * 99999`)
	for how, handle := range map[string]string{
		"directly":     direct,
		"by a handle":  handleOf(direct + ".upper()"),
		"by a plan":    handleOf("private()"),
		"by the log":   handleOf("print(private())"),
		"by an error":  handleOf("print(private())\n1 / 0"),
		"by a failure": handleOf("shop.fail(private())"),
	} {
		if o := c.run("shop.refund(" + handle + "[:1])"); !o.IsError || !strings.Contains(o.text, "shop.secret") {
			t.Errorf("%s: %.500s", how, o.text)
		}
	}
	// A corrected plan gets a recorded result only by making its call again.
	id := c.run("shop.refund(0)\nshop.fail(shop.secret(1))").fails().field("run")
	c.run("shop.refund(0)\nshop.refund(shop.secret(1))", "resume", id).fails("shop.secret", "nothing was called")
	c.run("shop.refund(" + handleOf(`shop.echo("e") * 99999`) + "[:1])").gives(`"e"`)
}

func TestTheLeastRecentlyUsedHandleGoes(t *testing.T) {
	t.Parallel()
	c := connect(t, start(t, nil, Options{MaxHeld: 250_000}))
	large := func() string { return "len(" + c.run(`"x" * 100000`).field("cut", "handle") + ")" }
	first, second := large(), large()
	c.run(first).gives("100000")
	third := large()
	c.run(second).fails("expired")
	c.run(first + " + " + third).gives("200000")
}

func TestBlocksPastTheirBoundsStayData(t *testing.T) {
	t.Parallel()
	c := connect(t, start(t, nil, Options{}))
	const image = `{"type": "image", "mimeType": "image/png", "data": "AAAA"}`
	for plan, blocks := range map[string]int{
		"[" + image + "] * 30":                                                  maxAttachments,
		strings.Replace(image, "AAAA", "not 64!", 1):                            0,
		`{"type": "image", "url": "a.png"}`:                                     0,
		`{"type": "resource", "resource": {"uri": "a:b", "text": "x" * 99999}}`: 0,
	} {
		if o := c.run(plan).says(); len(o.Content)-1 != blocks || len(o.text) > 2*defaultMaxResult {
			t.Errorf("%s gave %d blocks and %d bytes", plan, len(o.Content)-1, len(o.text))
		}
	}
}

func TestHeadIsAStartThatFits(t *testing.T) {
	var data *rapid.Generator[any]
	data = rapid.OneOf(rapid.Int().AsAny(), rapid.String().AsAny(), rapid.Bool().AsAny(), rapid.Deferred(func() *rapid.Generator[any] {
		return rapid.OneOf(rapid.SliceOfN(data, 0, 5).AsAny(), rapid.MapOfN(rapid.String(), data, 0, 5).AsAny())
	}))
	for seed := range 300 {
		text, err := json.Marshal(data.Example(seed))
		if err != nil {
			t.Fatal(err)
		}
		v := value.List(literal(string(text)), value.Int(1))
		whole := v.String()
		for room := 2; room < min(len(whole), 200); room += 3 {
			start, _ := head(v, room)
			got := start.String()
			if len(got) > room || !strings.HasPrefix(whole, strings.TrimRight(got, `]}"…`)) {
				t.Fatalf("in %d bytes, %s became %s", room, whole, got)
			}
		}
	}
}

func TestHeadShowsNoItemThatLooksWholeAndIsNot(t *testing.T) {
	for _, c := range []struct {
		whole string
		room  int
		want  string
	}{
		{`[{"id":1,"items":[10,20]},{"id":2,"items":[30,40]}]`, 48, `[{"id":1,"items":[10,20]}]`},
		{`{"id":1,"items":[1000000,2]}`, 22, `{"id":1}`},
		{`{"pages":[[1,2,3,4,5,6,7,8,9]]}`, 22, `{"pages":[[1,2,3]]}`},
	} {
		if got, _ := head(literal(c.whole), c.room); got.String() != c.want {
			t.Errorf("in %d bytes, %s became %s", c.room, c.whole, got)
		}
	}
}
