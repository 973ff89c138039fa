package treelang_test

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/policy"
	"github.com/treelang/treelang/syntax"
	"github.com/treelang/treelang/tool"
)

func asTool(t *testing.T, k *kit, name, source string) *tool.Tool {
	t.Helper()
	made, err := mustCompile(t, source, treelang.Options{Tools: k.tools()}).Tool(name, "A program.")
	if err != nil {
		t.Fatal(err)
	}
	return made
}

func TestSignatures(t *testing.T) {
	memo := `{"type": "memo", "key": "k", "expression": ` + use("echo", lit(7)) + `}`
	for source, want := range map[string]string{
		"def main(a: int, b: list[str] = ['x'], c: str = None, d: Literal['p', 'q'] = 'p', e: float | None = -1.5, f=1):\n  '''Adds.\n\n  a: the first\n  '''": `{"a":{"type":"integer","description":"the first"},` +
			`"b":{"type":"array","items":{"type":"string"},"default":["x"]},"c":{"type":["string","null"],"default":null},` +
			`"d":{"enum":["p","q"],"default":"p"},"e":{"type":["number","null"],"default":-1.5},"f":{"default":1}}`,
		parallel(use("echo", lit(1)), lit(2), use("echo", use("echo", lit(3))), memo, memo): `{"v":{"default":1},"v_2":{"default":3},"v_3":{"default":7}}`,
		`{"type": "program", "mode": "single", "body": [{"type": "map", "iterable": {"type": "value", "name": "xs", "value": [1]}, "function": {"type": "lambda", "params": ["x"],
			"body": {"type": "function", "name": "echo", "params": [{"type": "value", "name": "x", "value": null}]}}}]}`: `{"xs":{"default":[1]}}`,
	} {
		if got := mustCompile(t, source, treelang.Options{Tools: new(kit).tools()}).Signature().InputSchema.Get("properties"); got.String() != want {
			t.Errorf("got  %v\nwant %s", got, want)
		}
	}
}

func TestInputs(t *testing.T) {
	k := new(kit)
	p := mustCompile(t, parallel(use("echo", lit(1)), use("echo", lit(2))), treelang.Options{Tools: k.tools()})
	for _, c := range [][2]string{{`{"v_2": [5]}`, "[1,[5]]"}, {`{}`, "[1,2]"}} {
		if got, err := outcome(t, p, treelang.RunOptions{Inputs: parse(c[0])}); got != c[1] {
			t.Errorf("%s gave %s, error %v", c[0], got, err)
		}
	}
	var faults syntax.Faults
	_, err := mustCompile(t, "def main(count: int, name: str):\n  pass", treelang.Options{}).Run(t.Context(), treelang.RunOptions{Inputs: parse(`{"count": "1", "nme": ""}`)})
	if !errors.As(err, &faults) || len(faults) != 3 || !strings.Contains(faults[2].Hint, "name") {
		t.Error(err)
	}
}

func TestAProgramAsATool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := new(kit)
		slow := asTool(t, k, "slow", "def main(n: int):\n  return 6 // wait(n)")
		save := asTool(t, k, "save", parallel(use("store", lit(1))))
		if slow.Effects.Writes() || !save.Effects.Writes() {
			t.Errorf("effects %b and %b", slow.Effects, save.Effects)
		}
		opts, began := treelang.Options{Tools: k.tools(slow, save)}, time.Now()
		got, err := outcome(t, mustCompile(t, "[slow(1), slow(2), slow(n=3), save(4), save()]", opts), treelang.RunOptions{})
		if got != "[6,3,2,4,1]" || time.Since(began) != 3*time.Second {
			t.Errorf("%s after %v, error %v", got, time.Since(began), err)
		}
		if got, err := outcome(t, mustCompile(t, "try:\n  slow(0)\nexcept ToolError as e:\n  return str(e)[:12]", opts), treelang.RunOptions{}); got != `"ZeroDivision"` {
			t.Errorf("%s, error %v", got, err)
		}
		_, err = outcome(t, mustCompile(t, "slow(1)\nslow(2)", opts), treelang.RunOptions{Limits: treelang.Limits{ToolCalls: 1}})
		if err == nil || err.Limit != "tool_calls" || err.Stack[0].Program != "slow" || err.Where().Line != 2 {
			t.Errorf("the inner run spends the outer's limits: %#v", err)
		}
		opts.Policy = &policy.Policy{Confirm: []string{"store"}}
		if _, err := outcome(t, mustCompile(t, "save()", opts), treelang.RunOptions{}); err == nil || !errors.Is(err, treelang.ErrPolicy) {
			t.Errorf("the inner run obeys the outer's policy: %v", err)
		}
		if v, err := slow.Call(t.Context(), tool.ArgsOf(parse(`{"n": 2}`))); v.String() != "3" {
			t.Errorf("called from Go: %v, error %v", v, err)
		}
	})
}
