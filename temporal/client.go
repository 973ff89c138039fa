// Package temporal runs programs on many machines, as Temporal workflows.
//
// The workflow drives the same machine as a local run, so overlap, limits and policy
// hold, and each tool call is an activity. A write that is not idempotent gets one
// attempt: if its worker dies, it is in doubt and ends the run. Anything else goes on
// with another worker.
package temporal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/tool"
)

// DefaultQueue is the task queue of a [Cluster] that names none.
const DefaultQueue = "treelang"

// A Cluster is what a client and its workers have in common.
type Cluster struct {
	Client client.Client
	Store  Store
	Queue  string
}

func (c Cluster) queue() string { return cmp.Or(c.Queue, DefaultQueue) }

// A Job is a program to run on a cluster.
type Job struct {
	Source string
	// Options has the policy, and the tools that the program is checked against. Their
	// definitions are enough: workers make the calls, with their tools of the same names.
	Options treelang.Options
	// Run is as for a local run, but that Log is written at the end, at most 256 calls
	// are in flight, and Observe and Journal are not used.
	Run treelang.RunOptions
	// Started, if set, is told the workflow's id once Temporal has it.
	Started func(id string)
}

// Run checks a program, has the workers run it, and returns what [treelang.Program.Run]
// would. If ctx is done the run is cancelled; if this process dies, it goes on.
func (c Cluster) Run(ctx context.Context, job Job) (treelang.Result, error) {
	compiled, err := treelang.Compile(job.Source, job.Options)
	if err != nil {
		return treelang.Result{}, err
	}
	opts, s := job.Run, shelf{c.Store, "treelang-" + strings.ToLower(rand.Text()[:16])}
	first := leg{Version: version, Run: s.run}
	first.Order, err = s.pack(order{
		describe(job.Source, job.Options.Tools, compiled.Tools(), job.Options.Policy),
		opts.Inputs, opts.Limits, opts.Retry, opts.Collect, opts.ShareReads, opts.Confirm != nil,
	})
	if err == nil { // even a small order is put there, so that a worker with another store is found out before any call
		err = c.Store.Put(s.run, presenceKey, nil)
	}
	if err != nil {
		return treelang.Result{}, err
	}
	workflow, err := c.Client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: s.run, TaskQueue: c.queue(), WorkflowTaskTimeout: taskTimeout}, workflowName, first)
	if err != nil {
		return treelang.Result{}, fmt.Errorf("starting the workflow: %w", err)
	}
	if job.Started != nil {
		job.Started(s.run)
	}
	end, err := c.await(ctx, workflow, s, job)
	if err != nil {
		return treelang.Result{}, err
	}
	if opts.Log != nil {
		_, _ = io.WriteString(opts.Log, end.Log) // the log is in the result too
	}
	_ = c.Store.Remove(s.run) // the run has its result; what is left over only takes room
	return end.unpack(job.Options.Tools)
}

// presenceKey is put in the store for every run.
const presenceKey = "started"

func (c Cluster) await(ctx context.Context, workflow client.WorkflowRun, s shelf, job Job) (end ending, err error) {
	waiting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if rules := job.Options.Policy; job.Run.Confirm != nil && rules != nil && len(rules.Confirm) > 0 {
		go func() { stop(c.attend(waiting, s, job)) }()
	}
	var packed parcel
	if err = workflow.Get(waiting, &packed); err == nil {
		return end, s.unpack(packed, &end)
	}
	if waiting.Err() == nil {
		return end, fmt.Errorf("the workflow %s: %w", s.run, err)
	}
	cancelling, done := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer done()
	e := &treelang.Error{Kind: cmp.Or(ctx.Err(), treelang.ErrAborted), Cause: context.Cause(waiting)}
	e.Message = "the run was cancelled: " + e.Cause.Error()
	if err := c.Client.CancelWorkflow(cancelling, s.run, ""); err != nil {
		e.Message = fmt.Sprintf("the workflow %s could not be cancelled, and may go on: %v", s.run, err)
	}
	e.Redacted = e.Message
	return end, e
}

// attend answers the run's questions until ctx is done or a confirmation fails.
func (c Cluster) attend(ctx context.Context, s shelf, job Job) error {
	for answered := 0; ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(200 * time.Millisecond):
		}
		var question request
		encoded, err := c.Client.QueryWorkflow(ctx, s.run, "", questionName)
		if err != nil || encoded.Get(&question) != nil || question.Number <= answered {
			continue // there is none, or no worker has the run just now
		}
		call := &tool.Call{Tool: find(job.Options.Tools, question.Server, question.Name), Raw: question.Raw}
		if err := s.unpack(question.Args, &call.Args); err != nil {
			return err
		}
		consent, err := job.Run.Confirm(ctx, call)
		if err == nil {
			err = c.Client.SignalWorkflow(ctx, s.run, "", answerName, answer{question.Number, consent})
		}
		if err != nil && !errors.Is(err, ctx.Err()) {
			return err
		}
		answered = question.Number
	}
}
