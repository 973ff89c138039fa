package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/treelang/treelang/internal/run"
	"github.com/treelang/treelang/policy"
	"github.com/treelang/treelang/tool"
	"github.com/treelang/treelang/value"
)

const (
	// taskTimeout must cover the replay of a whole leg, during which the task is not renewed.
	taskTimeout = time.Minute
	// deadlockTimeout must cover one read of the store, or the counting of a large heap.
	deadlockTimeout = taskTimeout - 5*time.Second
	// heartbeatTimeout is how long it takes to notice that a call's worker has died.
	heartbeatTimeout = 10 * time.Second
	// stopTimeout is how long a stopping worker lets its calls finish.
	stopTimeout = 30 * time.Second
)

// WorkerOptions say what a worker serves.
type WorkerOptions struct {
	// Tools is asked at each call, so the set may change. [tool.Builtins] stand behind it.
	Tools func() *tool.Set
	// Policy holds on top of each run's own: its rules on tools and arguments. A tool that
	// it wants confirmed is refused, since nobody attends a worker.
	Policy *policy.Policy
}

// Work runs workflows and makes calls until ctx is done. Then it gives the calls under
// way 30 seconds to finish, and returns nil.
func (c Cluster) Work(ctx context.Context, opts WorkerOptions) error {
	if err := cmp.Or(c.validate(), opts.Policy.Validate()); err != nil {
		return err
	}
	w := worker.New(c.Client, c.queue(), worker.Options{
		DeadlockDetectionTimeout: deadlockTimeout, WorkerStopTimeout: stopTimeout,
		MaxHeartbeatThrottleInterval: heartbeatTimeout / 5, MaxConcurrentActivityTaskPollers: 8,
	})
	w.RegisterWorkflowWithOptions(runner{c.Store}.run, workflow.RegisterOptions{Name: workflowName})
	w.RegisterActivityWithOptions(caller{c.Store, opts}.call, activity.RegisterOptions{Name: activityName})
	stop := make(chan any)
	defer context.AfterFunc(ctx, func() { close(stop) })()
	return w.Run(stop)
}

type caller struct {
	store Store
	WorkerOptions
}

// call is the activity.
func (c caller) call(ctx context.Context, r request) (parcel, error) {
	ctx, done := context.WithCancel(ctx)
	defer done()
	go func() { // which is also how a cancellation arrives
		for beat := time.Tick(time.Second); ; activity.RecordHeartbeat(ctx) {
			select {
			case <-beat:
			case <-ctx.Done():
				return
			}
		}
	}()
	s, args := shelf{c.store, r.Run}, value.Value{}
	if err := s.check(ctx); errors.Is(err, errForeign) { // the workflow could not read a large result
		return s.pack(ctx, reply{Failure: failureOf(fmt.Errorf("%w, so %w", err, tool.ErrAbort))})
	}
	if err := insist(ctx, func() error { return s.unpack(ctx, r.Args, &args) }); err != nil {
		return parcel{}, err
	}
	v, err := c.invoke(tool.WithMaxResult(ctx, r.Memory), r, tool.ArgsOf(args))
	if err != nil && ctx.Err() != nil { // the worker is stopping or was given up on: that is no answer of the tool's
		return parcel{}, ctx.Err()
	}
	var packed parcel
	answered := reply{v, failureOf(err)}
	err = insist(ctx, func() (err error) {
		packed, err = s.pack(ctx, answered)
		return err
	})
	return packed, err
}

// insist uses the store until that works or ctx is done, so that an outage loses no result.
func insist(ctx context.Context, use func() error) error {
	for wait := 100 * time.Millisecond; ; wait = min(2*wait, 10*time.Second) {
		err := use()
		if err == nil {
			return nil
		}
		activity.GetLogger(ctx).Warn("the store failed", "error", err)
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return fmt.Errorf("the store: %w", err)
		}
	}
}

func (c caller) invoke(ctx context.Context, r request, args tool.Args) (value.Value, error) {
	var set *tool.Set
	if c.Tools != nil {
		set = c.Tools()
	}
	t := find(set, r.Server, r.Name)
	if err := c.refusal(t, args); err != nil {
		return value.Value{}, fmt.Errorf("%w, so %w", err, tool.ErrAbort)
	}
	return run.Invoke(ctx, t, args, r.Raw)
}

func (c caller) refusal(t *tool.Tool, args tool.Args) error {
	switch rule := c.Policy.ArgumentRule(t); {
	case t.Call == nil:
		return fmt.Errorf("the worker has no tool %s", t.ID())
	case c.Policy.Confirms(t):
		return fmt.Errorf("the worker's policy wants %s confirmed", t.ID())
	case rule != nil && rule(args) != nil:
		return rule(args)
	}
	return c.Policy.Permits(t)
}
