package temporal

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"
)

// Work is counted in bytes of JSON, or their like in time.
const (
	tickCost     = 256 << 10 // some thousands of steps
	storeCost    = 1 << 20   // a visit to the store, which may be far away
	workPerYield = 32 << 20  // a fraction of a second
)

// A pacer makes workflow code yield, as Temporal requires, while it computes or uses
// the store. It counts work and not time, so that a replay yields at the same places.
//
// The store is used directly: what is under a key never changes, so a replay sees the same.
type pacer struct {
	ctx   workflow.Context
	shelf shelf
	work  int
}

// spend yields now and then through a local activity that does nothing. That moves the
// workflow's clock, and lets the SDK renew the workflow task.
func (p *pacer) spend(work int) {
	if p.work += work; p.work >= workPerYield {
		p.work = 0
		ctx := workflow.WithLocalActivityOptions(p.ctx, workflow.LocalActivityOptions{StartToCloseTimeout: time.Minute})
		_ = workflow.ExecuteLocalActivity(ctx, yield).Get(ctx, nil) // it fails only if the run is cancelled, which the driver sees
	}
}

func yield(context.Context) error { return nil }

func (p *pacer) pack(v any) parcel {
	packed, err := p.shelf.pack(context.Background(), v)
	p.used(packed, err)
	return packed
}

func (p *pacer) unpack(packed parcel, into any) {
	p.used(packed, p.shelf.unpack(context.Background(), packed, into))
}

func (p *pacer) used(packed parcel, err error) {
	stored(err)
	if packed.Key == "" {
		p.spend(len(packed.Inline))
	} else {
		p.spend(storeCost + packed.Size)
	}
}

// stored fails the workflow task, not the run, so that Temporal tries it again when the
// store is back.
func stored(err error) {
	if err != nil {
		panic(fmt.Errorf("the store: %w", err))
	}
}
