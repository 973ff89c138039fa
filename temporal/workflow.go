package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/internal/run"
	"github.com/treelang/treelang/tool"
	"github.com/treelang/treelang/value"
)

// maxConcurrency is far inside Temporal's limit of 2,000 pending activities.
const maxConcurrency = 256

// A leg is one workflow execution of a run. Before its history grows too long, a leg lets
// its calls finish, puts the call log in the store and continues as new. The next one
// starts the program again and replays the log, so the machine's state is never saved.
type leg struct {
	Version int
	Run     string
	Order   parcel

	Log       *parcel // of []logged
	Began     time.Time
	Deadline  time.Time
	Spent     treelang.Stats
	Allowed   []string // the tools that were confirmed for the rest of the run
	Questions int
}

// logged is a record whose data may be in the store, where each leg finds it again.
type logged struct {
	Record treelang.Record // without its arguments and value
	Data   parcel
}

type runner struct{ store Store }

// run is the workflow. It reads and writes the store directly: what is under a key never
// changes, so a replay sees the same.
func (r runner) run(ctx workflow.Context, l leg) (parcel, error) {
	if l.Version != version {
		return parcel{}, fmt.Errorf("the run is of version %d and this worker of version %d; use one version of treelang for both", l.Version, version)
	}
	s := shelf{r.store, l.Run}
	if _, err := r.store.Get(l.Run, presenceKey); err != nil {
		if l.Log == nil && !workflow.IsReplaying(ctx) {
			return parcel{}, err
		}
		stored(err)
	}
	var o order
	stored(s.unpack(l.Order, &o))
	limits := o.Limits.WithDefaults()
	limits.Concurrency = min(limits.Concurrency, maxConcurrency)
	if l.Log == nil {
		l.Began = workflow.Now(ctx)
		l.Deadline = l.Began.Add(limits.Timeout)
	}
	d, history := newDriver(ctx, s, &l, limits), loadLog(s, l.Log)
	opts := treelang.RunOptions{Inputs: o.Inputs, Limits: limits, Retry: o.Retry, Collect: o.Collect, ShareReads: o.ShareReads, Journal: history}
	if o.Attend {
		opts.Confirm = d.confirm
	}
	if err := workflow.SetQueryHandler(ctx, questionName, func() (request, error) { return d.question, nil }); err != nil {
		return parcel{}, err
	}

	var result treelang.Result
	p, err := o.Program.compile()
	if err == nil {
		result, err = p.Run(run.WithDriver(context.Background(), d), opts)
	}
	l.Spent.Calls += d.started
	l.Spent.Unused += result.Stats.Unused
	l.Spent.InRow += result.Stats.InRow
	switch {
	case errors.Is(err, errContinue):
		l.Log = saveLog(s, history)
		return parcel{}, workflow.NewContinueAsNewError(ctx, workflowName, l)
	case ctx.Err() != nil:
		return parcel{}, ctx.Err()
	}
	l.Spent.Nodes, l.Spent.Elapsed = result.Stats.Nodes, workflow.Now(ctx).Sub(l.Began)
	result.Stats = l.Spent
	end, err := s.pack(endingOf(result, err))
	stored(err)
	return end, nil
}

// stored fails the workflow task, not the run, so that Temporal tries it again when the
// store is back.
func stored(err error) {
	if err != nil {
		panic(fmt.Errorf("the store: %w", err))
	}
}

func saveLog(s shelf, history *treelang.History) *parcel {
	history.Restart()
	var log []logged
	for _, r := range history.Records() {
		if r.Done { // no call is in flight, so any other was put off before it started
			data, err := s.pack([2]value.Value{r.Args, r.Value})
			stored(err)
			r.Args, r.Value = value.Value{}, value.Value{}
			log = append(log, logged{r, data})
		}
	}
	packed, err := s.pack(log)
	stored(err)
	return &packed
}

func loadLog(s shelf, packed *parcel) *treelang.History {
	var log []logged
	if packed != nil {
		stored(s.unpack(*packed, &log))
	}
	records := make([]treelang.Record, len(log))
	for i, entry := range log {
		var data [2]value.Value
		stored(s.unpack(entry.Data, &data))
		records[i] = entry.Record
		records[i].Args, records[i].Value = data[0], data[1]
	}
	return treelang.NewHistory(records)
}

// confirm asks the client, through a query that it polls and a signal. The wait does not
// count against the run's time, but a client that stays silent for an hour has refused.
func (d *driver) confirm(_ context.Context, call *tool.Call) (treelang.Consent, error) {
	if slices.Contains(d.leg.Allowed, call.Tool.ID()) {
		return treelang.AllowTool, nil
	}
	if d.winding { // the call is put off to the next leg, which asks
		return treelang.AllowOnce, nil
	}
	d.leg.Questions++
	d.question = d.request(call)
	d.question.Number = d.leg.Questions
	asked, got := d.Now(), answer{}
	for answers := workflow.GetSignalChannel(d.ctx, answerName); got.Number != d.question.Number; {
		if ok, _ := answers.ReceiveWithTimeout(d.ctx, time.Hour, &got); !ok {
			return treelang.Refuse, cmp.Or(d.ctx.Err(), errors.New("nobody answered the confirmation for an hour"))
		}
	}
	d.question, d.leg.Deadline = request{}, d.leg.Deadline.Add(d.Now().Sub(asked))
	if got.Consent == treelang.AllowTool {
		d.leg.Allowed = append(d.leg.Allowed, call.Tool.ID())
	}
	d.confirmed[call] = true
	return got.Consent, nil
}
