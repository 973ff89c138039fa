//go:build temporal

package temporal_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/policy"
	"github.com/treelang/treelang/temporal"
	"github.com/treelang/treelang/tool"
)

// A ledger serves tools, and counts what they do.
type ledger struct {
	sync.Mutex
	reads  int
	writes []int
	both   sync.WaitGroup
}

type number struct {
	N int `json:"n"`
}

func (l *ledger) tools() *tool.Set {
	readOnly := tool.WithEffects(tool.ReadOnly)
	l.both.Add(2)
	return tool.NewSet(
		tool.Func("count", "", func(_ context.Context, in number) (int, error) {
			l.Lock()
			defer l.Unlock()
			l.reads++
			return len(l.writes) + in.N, nil
		}, readOnly),
		tool.Func("write", "", func(_ context.Context, in number) (int, error) {
			l.Lock()
			defer l.Unlock()
			l.writes = append(l.writes, in.N)
			return in.N, nil
		}),
		tool.Func("meet", "Returns once two calls are in flight.", func(_ context.Context, in number) (int, error) {
			l.both.Done()
			l.both.Wait()
			return in.N, nil
		}, readOnly),
		tool.Func("blob", "", func(_ context.Context, in number) (string, error) { return strings.Repeat("x", in.N), nil }, readOnly),
		tool.Func("size", "", func(_ context.Context, in struct{ Text string }) (int, error) { return len(in.Text), nil }, readOnly),
		tool.Func("fail", "", func(context.Context, number) (int, error) { return 0, errors.New("no such thing") }, readOnly),
	)
}

func TestRuns(t *testing.T) {
	t.Parallel()
	set := new(ledger).tools()
	inner, err := treelang.Compile("def main(n: int):\n  return [count(n), count(n + 1)]", treelang.Options{Tools: set})
	if err != nil {
		t.Fatal(err)
	}
	pair, err := inner.Tool("pair", "Two counts.")
	if err != nil {
		t.Fatal(err)
	}
	cluster := working(t, temporal.WorkerOptions{Tools: func() *tool.Set { return set }, Policy: &policy.Policy{Deny: []string{"write"}}})
	for source, c := range map[string]struct {
		want   string // the value, or a part of the error
		kind   error
		limits treelang.Limits
	}{
		"[meet(1), meet(2)]":                                        {want: "[1,2]"},
		"text = blob(5_000_000)\n[size(text), len(text)]":           {want: "[5000000,5000000]"},
		"print('hi')\n[count(2**53 + 1), pair(1), 1.0]":             {want: "[9007199254740993,[1,2],1.0]"},
		"try:\n  fail(1)\nexcept ToolError as e:\n  return str(e)":  {want: `"no such thing"`},
		"n = 0\nfor i in range(3_000_000):\n  n += i % 3\ncount(n)": {want: "3000000"},
		"x = 1\nfail(x)":               {want: "line 2, column 1: fail failed: no such thing", kind: treelang.ErrTool},
		"write(1)":                     {want: "write", kind: treelang.ErrAborted},
		"[count(i) for i in range(9)]": {"tool_calls", treelang.ErrLimit, treelang.Limits{ToolCalls: 3}},
		"sleep(600)":                   {"wall_clock_seconds", treelang.ErrLimit, treelang.Limits{Timeout: 2 * time.Second}},
		"while True:\n  pass":          {"wall_clock_seconds", treelang.ErrLimit, treelang.Limits{Timeout: 2 * time.Second}},
	} {
		result, err := cluster.Run(t.Context(), temporal.Job{
			Source: source, Options: treelang.Options{Tools: tool.NewSet(append(set.All(), pair)...)}, Run: treelang.RunOptions{Limits: c.limits},
		})
		if !errors.Is(err, c.kind) || err == nil && result.Value.String() != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngave %v, error %v", source, result.Value, err)
		}
	}
}

func TestALongRunContinuesAsNew(t *testing.T) {
	t.Parallel()
	l := new(ledger)
	set, batches := l.tools(), *calls/50
	var id string
	result, err := working(t, temporal.WorkerOptions{Tools: func() *tool.Set { return set }}).Run(t.Context(), temporal.Job{
		Source: fmt.Sprintf(`big = blob(5_000_000)
total = 0
for batch in range(%d):
    total += sum(count(0) for _ in range(49))
    write(7)
[total, len(big)]`, batches),
		Options: treelang.Options{Tools: set}, Started: func(workflow string) { id = workflow },
		Run: treelang.RunOptions{Limits: treelang.Limits{ToolCalls: *calls + 1, Timeout: time.Hour, Concurrency: 4}},
	})
	if want := fmt.Sprintf("[%d,5000000]", 49*batches*(batches-1)/2); err != nil || result.Value.String() != want {
		t.Fatalf("%v, error %v; want %s", result.Value, err, want)
	}
	if l.reads != 49*batches || len(l.writes) != batches || result.Stats.Calls != 50*batches+1 {
		t.Errorf("%d reads, %d writes, %+v", l.reads, len(l.writes), result.Stats)
	}
	legs, err := connection.ListWorkflow(t.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: fmt.Sprintf("WorkflowId = '%s'", id)})
	if err != nil || len(legs.GetExecutions()) < 2 {
		t.Errorf("%d executions, error %v", len(legs.GetExecutions()), err)
	}
	t.Logf("%d calls in %d executions and %v", result.Stats.Calls, len(legs.GetExecutions()), result.Stats.Elapsed)
}

func TestConfirmationAndCancellation(t *testing.T) {
	t.Parallel()
	l := new(ledger)
	set := l.tools()
	cluster := working(t, temporal.WorkerOptions{Tools: func() *tool.Set { return set }})
	job := temporal.Job{Source: "[write(i) for i in range(3)]", Options: treelang.Options{Tools: set, Policy: &policy.Policy{Confirm: []string{"write"}}}}
	if _, err := cluster.Run(t.Context(), job); !errors.Is(err, treelang.ErrPolicy) {
		t.Errorf("with nobody to ask: %v", err)
	}
	job.Run.Confirm = func(_ context.Context, call *tool.Call) (treelang.Consent, error) {
		if call.Args.String() == `{"n":2}` {
			return treelang.Refuse, nil
		}
		return treelang.AllowOnce, nil
	}
	if _, err := cluster.Run(t.Context(), job); !errors.Is(err, treelang.ErrPolicy) || !slices.Equal(l.writes, []int{0, 1}) {
		t.Errorf("writes %v, error %v", l.writes, err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var id string
	_, err := cluster.Run(ctx, temporal.Job{Source: "sleep(500)", Started: func(workflow string) { id = workflow; cancel() }})
	if ended := connection.GetWorkflow(t.Context(), id, "").Get(t.Context(), nil); !errors.Is(err, context.Canceled) || !strings.Contains(fmt.Sprint(ended), "canceled") {
		t.Errorf("error %v, and the workflow %v", err, ended)
	}
	cluster.Store = temporal.Dir(t.TempDir())
	if _, err := cluster.Run(t.Context(), temporal.Job{Source: "1"}); err == nil || !strings.Contains(err.Error(), "share one store") {
		t.Errorf("with another store: %v", err)
	}
}
