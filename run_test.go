package treelang_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/policy"
	"github.com/treelang/treelang/syntax"
	"github.com/treelang/treelang/tool"
	"github.com/treelang/treelang/value"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A kit is a set of tools that keeps a log of their calls.
type kit struct {
	mu    sync.Mutex
	calls []string
}

var errBroken = errors.New("broken")

func (k *kit) tools(more ...*tool.Tool) *tool.Set {
	add := func(name string, effects tool.Effects, do func(ctx context.Context, v value.Value, tries int) (value.Value, error)) {
		more = append(more, &tool.Tool{
			Name: name, Effects: effects, InputSchema: parse(`{"type": "object", "properties": {"v": {}}}`),
			Call: func(ctx context.Context, args tool.Args) (value.Value, error) {
				k.mu.Lock()
				call := name + args.Get("v").String()
				k.calls = append(k.calls, call)
				tries := strings.Count(strings.Join(k.calls, " ")+" ", call+" ")
				k.mu.Unlock()
				return do(ctx, args.Get("v"), tries)
			},
		})
	}
	echo := func(_ context.Context, v value.Value, _ int) (value.Value, error) { return v, nil }
	flaky := func(_ context.Context, v value.Value, tries int) (value.Value, error) {
		if failures, _ := v.AsInt(); int64(tries) <= failures {
			return v, errBroken
		}
		return value.Int(int64(tries)), nil
	}
	add("echo", tool.ReadOnly, echo)
	add("store", 0, echo)
	add("flaky", tool.Idempotent, flaky)
	add("flaky_write", 0, flaky)
	add("lost", 0, func(context.Context, value.Value, int) (value.Value, error) { return value.Value{}, tool.ErrNoAnswer })
	add("crash", 0, func(context.Context, value.Value, int) (value.Value, error) { panic("oops") })
	add("wait", tool.ReadOnly, func(ctx context.Context, v value.Value, _ int) (value.Value, error) {
		seconds, _ := v.AsInt()
		select {
		case <-time.After(time.Duration(seconds) * time.Second):
			return v, nil
		case <-ctx.Done():
			return v, ctx.Err()
		}
	})
	return tool.NewSet(more...)
}

func (k *kit) log() string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return strings.Join(k.calls, " ")
}

func parse(text string) value.Value {
	v, err := value.Parse([]byte(text))
	if err != nil {
		panic(err)
	}
	return v
}

func mustCompile(t testing.TB, source string, opts treelang.Options) *treelang.Program {
	t.Helper()
	p, err := treelang.Compile(source, opts)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (k *kit) run(t *testing.T, source string, opts treelang.RunOptions) (string, *treelang.Error) {
	t.Helper()
	return outcome(t, mustCompile(t, source, treelang.Options{Tools: k.tools()}), opts)
}

func outcome(t *testing.T, p *treelang.Program, opts treelang.RunOptions) (string, *treelang.Error) {
	t.Helper()
	result, err := p.Run(t.Context(), opts)
	var failure *treelang.Error
	if err != nil && !errors.As(err, &failure) {
		t.Fatal(err)
	}
	return result.Value.String(), failure
}

func lit(v any) string { return fmt.Sprintf(`{"type": "literal", "value": %v}`, v) }

func use(name, v string) string {
	return fmt.Sprintf(`{"type": "tool_call", "tool": %q, "arguments": {"v": %s}}`, name, v)
}

func parallel(roots ...string) string {
	return `{"type": "program", "schema_version": "2.0", "mode": "parallel", "body": [` + strings.Join(roots, ",") + `]}`
}

func countdown(from int) string {
	const n = `{"type": "variable", "name": "n"}`
	return `{"type": "program", "schema_version": "2.0", "definitions": [{"type": "function_definition", "name": "down", "params": ["n"], "body": {
		"type": "conditional",
		"condition": {"type": "tool_call", "tool": "less_than_or_equal", "arguments": {"a": ` + n + `, "b": ` + lit(0) + `}},
		"true_branch": ` + lit(0) + `,
		"false_branch": {"type": "call", "function": "down", "arguments": [{"type": "tool_call", "tool": "subtract", "arguments": {"a": ` + n + `, "b": ` + lit(1) + `}}]}}}],
		"body": [{"type": "call", "function": "down", "arguments": [` + lit(from) + `]}]}`
}

func TestLimitsAreExactAndInclusive(t *testing.T) {
	p := mustCompile(t, countdown(100), treelang.Options{})
	exact := treelang.Limits{Nodes: 808, Depth: 5, CallDepth: 101, ToolCalls: 201}
	for name, lower := range map[string]func(*treelang.Limits){
		"":           func(*treelang.Limits) {},
		"nodes":      func(l *treelang.Limits) { l.Nodes-- },
		"depth":      func(l *treelang.Limits) { l.Depth-- },
		"call_depth": func(l *treelang.Limits) { l.CallDepth-- },
		"tool_calls": func(l *treelang.Limits) { l.ToolCalls-- },
		"memory":     func(l *treelang.Limits) { l.Memory = 1000 },
	} {
		limits := exact
		lower(&limits)
		got, err := outcome(t, p, treelang.RunOptions{Limits: limits})
		if name == "" && (err != nil || got != "0") || name != "" && (err == nil || err.Limit != name || !errors.Is(err, treelang.ErrLimit)) {
			t.Errorf("lowering %q: %s, error %v", name, got, err)
		}
	}
	var faults syntax.Faults
	if _, err := p.Run(t.Context(), treelang.RunOptions{Limits: treelang.Limits{Nodes: -1}}); !errors.As(err, &faults) {
		t.Errorf("a negative limit: %v", err)
	}
}

func TestMemoryIsWhatARunHolds(t *testing.T) {
	limits := treelang.Limits{Memory: 1 << 20}
	for source, fits := range map[string]bool{
		"for i in range(100_000):\n  x = [i] * 20\n0":                                                    true,
		"big = 'x' * 900_000\nfor i in range(50_000):\n  x = [big, big]\n0":                              true,
		"xs = []\nfor i in range(100_000):\n  xs.append([i])":                                            false,
		"[i for i in range(1_000_000)]":                                                                  false,
		"while True:\n  print('x' * 1000)":                                                               false,
		"[echo('x' * 100_000 + str(i)) for i in range(30)]":                                              false,
		"f = None\nwhile True:\n  f = lambda g=f: g":                                                     false,
		"def g():\n  x = 'x' * 100_000\n  yield\nall = [g() for _ in range(30)]\n[next(x) for x in all]": false,
	} {
		if _, err := new(kit).run(t, source, treelang.RunOptions{Limits: limits}); fits != (err == nil) || !fits && err.Limit != "memory" {
			t.Errorf("%s\ngave %v", source, err)
		}
	}
}

func TestTimeoutAndCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		_, err := new(kit).run(t, "try:\n  wait(900)\nexcept Exception:\n  pass", treelang.RunOptions{})
		if err == nil || err.Limit != "wall_clock_seconds" || time.Since(began) != 10*time.Minute || err.Where().Line != 2 {
			t.Errorf("after %v: %v", time.Since(began), err)
		}
	})
	ctx, cancel := context.WithCancel(t.Context())
	stop := &tool.Tool{Name: "stop", Instant: true, Call: func(context.Context, tool.Args) (value.Value, error) { cancel(); return value.Value{}, nil }}
	_, err := mustCompile(t, "stop()\nwhile True:\n  pass", treelang.Options{Tools: tool.NewSet(stop)}).Run(ctx, treelang.RunOptions{})
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestRetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		opts, began := treelang.RunOptions{Retry: treelang.Retry{MaxAttempts: 4, Delay: time.Second}}, time.Now()
		if got, err := new(kit).run(t, "flaky(3)", opts); got != "4" || time.Since(began) != 7*time.Second {
			t.Errorf("%s after %v, error %v", got, time.Since(began), err)
		}
		k := new(kit)
		if _, err := k.run(t, "flaky_write(1)", opts); !errors.Is(err, errBroken) || !errors.Is(err, treelang.ErrTool) || len(k.calls) != 1 {
			t.Errorf("calls %s, error %v", k.log(), err)
		}
		opts.Limits.ToolCalls = 2
		if _, err := new(kit).run(t, "flaky(3)", opts); err == nil || err.Limit != "tool_calls" {
			t.Error(err)
		}
	})
}

func TestParallelRoots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k, memo := new(kit), `{"type": "memo", "key": "k", "expression": `+use("wait", lit(1))+`}`
		if got, _ := k.run(t, parallel(memo, memo, memo), treelang.RunOptions{}); got != "[1,1,1]" || k.log() != "wait1" {
			t.Errorf("%s from %s", got, k.log())
		}
		failing := `{"type": "memo", "key": "k", "expression": ` + use("flaky", lit(1)) + `}`
		want := `[{"success":false,"value":null,"error_type":"ToolError","error_message":"broken"},{"success":true,"value":2,"error_type":null,"error_message":null}]`
		if got, err := new(kit).run(t, parallel(failing, failing), treelang.RunOptions{Collect: true}); got != want {
			t.Errorf("a memo's failure is not kept: %s, error %v", got, err)
		}
		limits := treelang.Limits{ToolCalls: 1}
		if _, err := new(kit).run(t, parallel(memo, use("echo", lit(1))), treelang.RunOptions{Collect: true, Limits: limits}); err == nil || err.Where().Path != "/body/1" {
			t.Errorf("a limit is not collected: %v", err)
		}
	})
}

func TestErrorsSayWhereAndWhat(t *testing.T) {
	_, err := new(kit).run(t, "def inner(row):\n  return row['m']\ndef outer():\n  return sorted([echo({'n': 'secret'})], key=inner)\nouter()", treelang.RunOptions{})
	want := []treelang.Frame{{Function: "inner", Line: 2, Column: 10}, {Function: "outer", Line: 4, Column: 10}, {Line: 5, Column: 1}}
	if err == nil || !errors.Is(err, treelang.ErrProgram) || err.Class != "KeyError" || !slices.Equal(err.Stack, want) || !strings.Contains(err.Message, "'n'") {
		t.Errorf("%#v", err)
	}
	for _, source := range []string{"int(echo('secret'))", "raise TypeError(echo('secret'))", "{}[echo('secret')]", "getattr_ = echo({'secret': 1})\ngetattr_.x"} {
		if _, err := new(kit).run(t, source, treelang.RunOptions{}); strings.Contains(err.Redacted, "secret") || !strings.Contains(err.Message, "secret") {
			t.Errorf("%s: %q, redacted %q", source, err.Message, err.Redacted)
		}
	}
	if _, err := new(kit).run(t, "crash()", treelang.RunOptions{}); !errors.Is(err, treelang.ErrTool) || !strings.Contains(err.Message, "oops") {
		t.Error(err)
	}
	if _, err := new(kit).run(t, "try:\n  lost(1)\nexcept Exception:\n  pass", treelang.RunOptions{}); !errors.Is(err, treelang.ErrInDoubt) {
		t.Error(err)
	}
	if _, err := new(kit).run(t, "def f():\n  return f()\nf()", treelang.RunOptions{}); len(err.Stack) > 20 || err.Limit != "call_depth" {
		t.Errorf("%d frames, error %v", len(err.Stack), err)
	}
}

func TestAPlanChangesOnlyItsOwn(t *testing.T) {
	shared := parse(`{"xs": [[1]]}`)
	fixed := &tool.Tool{Name: "fixed", Effects: tool.ReadOnly, Call: func(context.Context, tool.Args) (value.Value, error) { return shared, nil }}
	p := mustCompile(t, "def main(xs):\n  xs[0].append(2)\n  fixed()['xs'].clear()\n  return [xs, fixed()]", treelang.Options{Tools: tool.NewSet(fixed)})
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			if result, err := p.Run(t.Context(), treelang.RunOptions{Inputs: shared}); result.Value.String() != `[[[1,2]],{"xs":[[1]]}]` {
				t.Errorf("%v, error %v", result.Value, err)
			}
		})
	}
	runs.Wait()
}

func TestPolicyAtRunTime(t *testing.T) {
	for name, c := range map[string]struct {
		rules   policy.Policy
		answers []treelang.Consent
		calls   string
	}{
		"a cap":          {rules: policy.Policy{Caps: map[string]int{"store": 2}}, calls: "store0 store1"},
		"a rule":         {rules: policy.Policy{Arguments: map[string]value.Value{"store": parse(`{"properties": {"v": {"maximum": 0}}}`)}}, calls: "store0"},
		"a refusal":      {policy.Policy{Confirm: []string{"store"}}, []treelang.Consent{treelang.AllowOnce, treelang.Refuse}, "store0"},
		"for the run":    {policy.Policy{Confirm: []string{"store"}}, []treelang.Consent{treelang.AllowTool}, "store0 store1 store2"},
		"nobody answers": {rules: policy.Policy{Confirm: []string{"store"}}},
	} {
		k, opts := new(kit), treelang.RunOptions{}
		if answers := c.answers; answers != nil {
			opts.Confirm = func(context.Context, *tool.Call) (answer treelang.Consent, _ error) {
				answer, answers = answers[0], answers[1:]
				return answer, nil
			}
		}
		p := mustCompile(t, "i = 0\nwhile i < 3:\n  try:\n    store(i)\n  except Exception:\n    pass\n  i += 1", treelang.Options{Tools: k.tools(), Policy: &c.rules})
		if _, err := outcome(t, p, opts); k.log() != c.calls || (len(k.calls) < 3) != (err != nil && errors.Is(err, treelang.ErrPolicy)) {
			t.Errorf("%s: calls %q, error %v", name, k.log(), err)
		}
	}
}

func TestALongLogIsWhole(t *testing.T) {
	result, err := mustCompile(t, "for c in 'abc':\n    print(c * 2**20)", treelang.Options{}).Run(t.Context(), treelang.RunOptions{})
	line := func(c string) string { return strings.Repeat(c, 1<<20) + "\n" }
	if err != nil || result.Log != line("a")+line("b")+line("c") {
		t.Errorf("the log has %d bytes: %v", len(result.Log), err)
	}
}
