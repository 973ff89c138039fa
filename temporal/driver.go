package temporal

import (
	"context"
	"errors"
	"fmt"
	"time"

	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/internal/run"
	"github.com/treelang/treelang/tool"
)

const (
	// Temporal suggests continuing as new at about 4,000 events or 4 MB, and ends a
	// workflow at 51,200 events or 50 MB. These bounds hold if a server suggests nothing.
	maxEvents      = 8000
	maxHistorySize = 8 << 20

	// ticksPerYield is a few million steps, or a fraction of a second.
	ticksPerYield = 128
	// repeats bounds the workers that may die under one attempt of a repeatable call.
	repeats = 10
)

var errContinue = errors.New("the run goes on in a new workflow execution")

// A driver makes a run's calls as activities. It is a [run.Driver].
type driver struct {
	ctx    workflow.Context
	shelf  shelf
	leg    *leg
	limits treelang.Limits

	cancels   map[*tool.Call]workflow.CancelFunc // of the attempts under way
	finished  []run.Done
	started   int
	ticks     int
	winding   bool // this leg is ending, so new calls are put off
	putOff    map[*tool.Call]bool
	confirmed map[*tool.Call]bool // never put off, or the user would be asked twice
	question  request
	expired   bool
}

func newDriver(ctx workflow.Context, s shelf, l *leg, limits treelang.Limits) *driver {
	d := &driver{
		ctx: ctx, shelf: s, leg: l, limits: limits,
		cancels: map[*tool.Call]workflow.CancelFunc{}, putOff: map[*tool.Call]bool{}, confirmed: map[*tool.Call]bool{},
	}
	workflow.Go(ctx, func(ctx workflow.Context) {
		for workflow.Now(ctx).Before(l.Deadline) || d.question.Number != 0 { // a confirmation moves the deadline
			if workflow.Sleep(ctx, max(l.Deadline.Sub(workflow.Now(ctx)), time.Duration(min(d.question.Number, 1))*time.Minute)) != nil {
				return
			}
		}
		d.expired = true
	})
	return d
}

func (d *driver) request(call *tool.Call) request {
	args, err := d.shelf.pack(call.Args)
	stored(err)
	return request{Run: d.shelf.run, Server: call.Tool.Server, Name: call.Tool.Name, Raw: call.Raw, Args: args, Memory: d.limits.Memory}
}

func (d *driver) Start(call *tool.Call, delay time.Duration) {
	if isRetry := delay > 0; d.winding && !isRetry && !d.confirmed[call] {
		d.putOff[call] = true
		return
	}
	d.started++
	options := workflow.ActivityOptions{
		StartToCloseTimeout: d.limits.Timeout, HeartbeatTimeout: heartbeatTimeout, Summary: call.Tool.ID(),
		RetryPolicy: &sdk.RetryPolicy{MaximumAttempts: 1},
	}
	if call.Tool.Effects.Repeatable() {
		options.RetryPolicy.MaximumAttempts = repeats
	}
	ctx, cancel := workflow.WithCancel(workflow.WithActivityOptions(d.ctx, options))
	d.cancels[call] = cancel
	workflow.Go(ctx, func(ctx workflow.Context) {
		outcome := d.attempt(ctx, call, delay)
		delete(d.cancels, call)
		d.finished = append(d.finished, run.Done{Call: call, Outcome: outcome})
	})
}

func (d *driver) attempt(ctx workflow.Context, call *tool.Call, delay time.Duration) tool.Outcome {
	if err := workflow.Sleep(ctx, delay); err != nil {
		return tool.Outcome{Err: err}
	}
	var packed parcel
	if err := workflow.ExecuteActivity(ctx, activityName, d.request(call)).Get(ctx, &packed); err != nil {
		if cause := errors.Unwrap(err); cause != nil {
			err = cause
		}
		return tool.Outcome{Err: fmt.Errorf("%w from its worker: %w", tool.ErrNoAnswer, err)}
	}
	var r reply
	stored(d.shelf.unpack(packed, &r))
	if r.Failure != nil {
		return tool.Outcome{Err: r.Failure}
	}
	return tool.Outcome{Value: r.Value}
}

func (d *driver) Cancel(call *tool.Call) {
	if cancel := d.cancels[call]; cancel != nil {
		cancel()
	} else if d.putOff[call] {
		delete(d.putOff, call)
		d.finished = append(d.finished, run.Done{Call: call, Outcome: tool.Outcome{Err: context.Canceled}})
	}
}

func (d *driver) Wait(block bool) (done run.Done, ok bool, err error) {
	if block {
		_ = workflow.Await(d.ctx, func() bool { return len(d.finished) > 0 || len(d.cancels) == 0 || d.expired }) // ended reports a cancellation
	}
	if len(d.finished) > 0 && d.ctx.Err() == nil {
		done, d.finished = d.finished[0], d.finished[1:]
		info := workflow.GetInfo(d.ctx)
		d.winding = d.winding || info.GetContinueAsNewSuggested() || info.GetCurrentHistoryLength() > maxEvents || info.GetCurrentHistorySize() > maxHistorySize
		return done, true, nil
	}
	if err = d.ended(); err == nil && block {
		err = errContinue // all that the run waits for has been put off
	}
	return done, false, err
}

func (d *driver) ended() error {
	switch {
	case d.ctx.Err() != nil:
		return context.Canceled
	case d.expired || !d.Now().Before(d.leg.Deadline):
		return run.ErrTimeout
	}
	return nil
}

// Tick yields now and then through a local activity that does nothing. That moves the
// workflow's clock, and lets the SDK renew the workflow task.
func (d *driver) Tick() error {
	if d.ticks++; d.ticks%ticksPerYield == 0 {
		ctx := workflow.WithLocalActivityOptions(d.ctx, workflow.LocalActivityOptions{StartToCloseTimeout: time.Minute})
		_ = workflow.ExecuteLocalActivity(ctx, yield).Get(ctx, nil) // ended reports a cancellation
	}
	return d.ended()
}

func yield(context.Context) error { return nil }

func (d *driver) Now() time.Time { return workflow.Now(d.ctx) }
