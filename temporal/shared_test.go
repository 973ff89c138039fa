//go:build temporal

package temporal_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/mcptool"
	"github.com/treelang/treelang/temporal"
	"github.com/treelang/treelang/tool"
)

func server(name string) string {
	return fmt.Sprintf("%s=python3 -B %q", name, filepath.Join(*shared, "conformance", name+"_server.py"))
}

// shop starts a new shop, with no writes made.
func shop(t *testing.T) (tools *tool.Set, stop func()) {
	t.Helper()
	s, err := mcptool.ParseServer(server("shop"))
	if err != nil {
		t.Fatal(err)
	}
	pool, err := mcptool.Connect(t.Context(), []mcptool.Server{s}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return tool.NewSet(pool.Tools()...), pool.Close
}

func TestPlanCasesGiveTheSameAsLocally(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob(filepath.Join(*shared, "conformance/cases/plans/*.plans"))
	if len(files) == 0 {
		t.Fatal("no cases were found")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			compareCases(t, file)
		})
	}
}

func compareCases(t *testing.T, file string) {
	t.Helper()
	text, err := os.ReadFile(file)
	blocks := regexp.MustCompile(`(?m)^=== `).Split(string(text), -1)
	if len(blocks) < 2 {
		t.Fatalf("no cases were found; error %v", err)
	}
	var current atomic.Pointer[tool.Set]
	cluster := working(t, temporal.WorkerOptions{Tools: current.Load})
	unchanged, stop := shop(t)
	defer stop()
	for _, block := range blocks[1:] {
		name, source, _ := strings.Cut(block, "\n")
		checked, err := treelang.Compile(source, treelang.Options{Tools: unchanged})
		writes := err == nil && slices.ContainsFunc(checked.Tools(), func(t *tool.Tool) bool { return t.Effects.Writes() })
		outcome := func(run func(temporal.Job) (treelang.Result, error)) string {
			job := temporal.Job{Source: source, Tools: unchanged, Options: treelang.RunOptions{Limits: treelang.Limits{Memory: 32 << 20}}}
			if writes {
				var stop func()
				job.Tools, stop = shop(t)
				defer stop()
			}
			current.Store(job.Tools)
			result, err := run(job)
			return fmt.Sprint(result.Value, result.Log, err)
		}
		want := outcome(func(job temporal.Job) (treelang.Result, error) { return locally(t, job) })
		if got := outcome(func(job temporal.Job) (treelang.Result, error) { return cluster.Run(t.Context(), job) }); got != want {
			t.Errorf("%s:\ngot  %.300s\nwant %.300s", name, got, want)
		}
	}
}

// The first worker has the run to itself until it is killed in the middle of a call.
func TestAWorkerIsKilled(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ middle, want, writes string }{
		"in a read":  {"kit.wait(4000, 10)", `{"result": [0,1,2,10]}`, "0 1 2 10"},
		"in a write": {"kit.store(60000, 10)", "kit.store is in doubt", "0 1 2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			log := filepath.Join(home, "calls.log")
			command := func(args ...string) *exec.Cmd {
				cmd := exec.CommandContext(t.Context(), *treelangCLI, append(args, "--temporal", address, "--temporal-queue", t.Name(), "--mcp", server("kit"))...)
				cmd.Dir, cmd.Env = home, append(os.Environ(), "TREELANG_HOME="+home, "TOOLBOX_LOG="+log)
				return cmd
			}
			start := func(cmd *exec.Cmd) *exec.Cmd {
				if err := cmd.Start(); err != nil {
					t.Fatal(err)
				}
				t.Cleanup(func() { _ = cmd.Wait() })
				return cmd
			}
			writes := func() (values []string) {
				text, _ := os.ReadFile(log)
				for _, found := range regexp.MustCompile(`"store".*?"value": (\d+)`).FindAllSubmatch(text, -1) {
					values = append(values, string(found[1]))
				}
				return values
			}
			first, client, output := start(command("worker")), command("run"), new(bytes.Buffer)
			client.Stdin = strings.NewReader("a = [kit.store(0, i) for i in range(3)]\nb = " + c.middle + "\na + [kit.store(0, b)]")
			client.Stdout, client.Stderr = output, output
			start(client)
			for deadline := time.Now().Add(2 * time.Minute); len(writes()) < 3 || !callStarted(t); time.Sleep(50 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatal("the run did not come to its middle")
				}
			}
			start(command("worker"))
			if err := first.Process.Kill(); err != nil {
				t.Fatal(err)
			}
			_ = client.Wait() // the output says how it ended
			if !strings.Contains(output.String(), c.want) || strings.Join(writes(), " ") != c.writes {
				t.Errorf("writes %v, output %s", writes(), output)
			}
		})
	}
}

// callStarted reports whether a worker has a call of the test's run that has lasted a heartbeat.
func callStarted(t *testing.T) bool {
	t.Helper()
	runs, err := connection.ListWorkflow(t.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: fmt.Sprintf("TaskQueue = '%s' AND ExecutionStatus = 'Running'", t.Name())})
	if err != nil || len(runs.GetExecutions()) == 0 {
		return false
	}
	run, err := connection.DescribeWorkflow(t.Context(), runs.GetExecutions()[0].GetExecution().GetWorkflowId(), "")
	return err == nil && len(run.RawResponse.GetPendingActivities()) > 0 && run.RawResponse.GetPendingActivities()[0].GetLastHeartbeatTime() != nil
}
