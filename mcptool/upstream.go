package mcptool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/treelang/treelang/tool"
	"github.com/treelang/treelang/value"
)

// The back-off doubles from firstBackoff. A call waits out a short one, and fails
// at once during a longer one.
const (
	firstBackoff = 100 * time.Millisecond
	shortBackoff = time.Second
	maxBackoff   = time.Minute
)

// An upstream is one server of a pool, through all of its links.
type upstream struct {
	Server
	pool    *Pool
	secrets *redactor
	limiter *rate.Limiter           // nil for no limit
	slots   chan struct{}           // nil for no limit
	process atomic.Pointer[process] // the latest, for what it printed
	strikes atomic.Int32            // failures since the last answered call

	mu           sync.Mutex
	state        State
	link         *link         // while Ready
	starting     chan struct{} // while a start is under way; closed at its end
	err          error         // while Failed
	retryAt      time.Time
	links        int
	listed       []value.Value
	tools        []*tool.Tool
	instructions string
}

func newUpstream(p *Pool, s Server) *upstream {
	s.Timeout = cmp.Or(s.Timeout, defaultTimeout)
	s.StartTimeout = cmp.Or(s.StartTimeout, defaultStartTimeout)
	u := &upstream{Server: s, pool: p, secrets: newRedactor(&s), state: Starting}
	if s.Rate > 0 {
		u.limiter = rate.NewLimiter(rate.Limit(s.Rate), 1)
	}
	if s.MaxConcurrency > 0 {
		u.slots = make(chan struct{}, s.MaxConcurrency)
	}
	if p.opts.Resilient && s.runsGateway() {
		u.state = Skipped
	}
	return u
}

func (u *upstream) status() Status {
	u.mu.Lock()
	defer u.mu.Unlock()
	return Status{
		Name: u.Name, State: u.state, Err: u.err,
		Tools: len(u.tools), Restarts: max(u.links-1, 0), Instructions: u.instructions,
	}
}

// open makes the first start and reports how it went. In a resilient pool it then
// keeps trying, since a server without tools gets no call that would restart it.
func (u *upstream) open(first chan<- error) {
	if u.status().State == Skipped {
		first <- nil
		return
	}
	err := u.start()
	first <- err
	if !u.pool.opts.Resilient || u.validate() != nil {
		return
	}
	for err != nil && u.status().State != Skipped {
		if sleep(u.pool.life, max(backoff(u.strikes.Load()), shortBackoff)) != nil {
			return
		}
		err = u.start()
	}
}

// backoff is the pause after that many failures in a row. The first has none.
func backoff(strikes int32) time.Duration {
	if strikes <= 1 {
		return 0
	}
	return min(firstBackoff<<min(strikes-2, 16), maxBackoff)
}

// start makes a link, lists the tools, and records the outcome.
func (u *upstream) start() error {
	ctx, cancel := context.WithTimeout(u.pool.life, u.StartTimeout)
	defer cancel()
	l, listed, err := u.dialAndList(ctx)
	if err != nil {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = fmt.Errorf("no answer within %v", u.StartTimeout)
		}
		err = u.fault(fmt.Errorf("it did not start: %w", err), u.process.Load())
		u.mu.Lock()
		u.fail(err)
		u.mu.Unlock()
		return err
	}
	u.mu.Lock()
	u.state, u.link, u.err = Ready, l, nil
	u.links++
	u.instructions = l.session.InitializeResult().Instructions
	changed := u.setTools(listed)
	u.mu.Unlock()
	if !u.pool.spawn(func() { u.watch(l, changed) }) {
		l.close()
		u.retire(l, errClosed)
	}
	return nil
}

func (u *upstream) dialAndList(ctx context.Context) (*link, []value.Value, error) {
	if err := u.validate(); err != nil {
		return nil, nil, err
	}
	l, err := u.dial(ctx)
	if err != nil {
		return nil, nil, err
	}
	listed, err := l.listTools(ctx)
	if err != nil {
		return nil, nil, l.abandon(err)
	}
	return l, listed, nil
}

// watch follows a link until it or the pool ends.
func (u *upstream) watch(l *link, changed bool) {
	defer l.close()
	for {
		if changed {
			u.pool.announce()
		}
		select {
		case <-l.stale:
			changed = u.relist(l)
		case <-l.ended:
			u.retire(l, l.explain(errors.New("the connection was lost")))
			return
		case <-u.pool.life.Done():
			u.retire(l, errClosed)
			return
		}
	}
}

func (u *upstream) relist(l *link) (changed bool) {
	ctx, cancel := context.WithTimeout(u.pool.life, u.StartTimeout)
	defer cancel()
	listed, err := l.listTools(ctx)
	if err != nil {
		u.warn(u.fault(fmt.Errorf("its changed tools could not be listed: %w", err), nil))
		return false
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.link == l && u.setTools(listed)
}

// setTools needs u.mu.
func (u *upstream) setTools(listed []value.Value) (changed bool) {
	// Compared as text, since the order of properties binds positional arguments.
	if slices.EqualFunc(listed, u.listed, func(a, b value.Value) bool { return a.String() == b.String() }) {
		return false
	}
	u.listed, u.tools = listed, make([]*tool.Tool, len(listed))
	for i, definition := range listed {
		u.tools[i] = u.newTool(definition)
	}
	return true
}

// retire stops new calls from using a link.
func (u *upstream) retire(l *link, why error) {
	err := u.fault(why, l.process)
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.link == l {
		u.fail(err)
	}
}

// fail needs u.mu.
func (u *upstream) fail(err error) {
	if u.pool.opts.Resilient && u.refusedAsNested() {
		u.state, u.link, u.err = Skipped, nil, nil
		return
	}
	u.state, u.link, u.err = Failed, nil, err
	u.retryAt = time.Now().Add(backoff(u.strikes.Add(1)))
	u.warn(err)
}

func (u *upstream) warn(err error) {
	if u.pool.life.Err() == nil {
		u.pool.opts.Logger.Warn(err.Error())
	}
}

// connected returns the link to use, making a new one if that is allowed. A
// process is restarted only in a resilient pool: in the middle of one run, that
// would silently lose what the server holds in memory.
func (u *upstream) connected(ctx context.Context) (*link, error) {
	for waited := false; ; waited = true {
		u.mu.Lock()
		l, err, pause := u.link, u.err, time.Until(u.retryAt)
		mayRestart := !waited && pause <= shortBackoff && (u.pool.opts.Resilient || !u.local())
		if l == nil && u.starting == nil && mayRestart {
			u.restart(pause)
		}
		starting := u.starting
		u.mu.Unlock()
		switch {
		case l != nil:
			return l, nil
		case starting == nil && err != nil:
			return nil, err
		case starting == nil:
			return nil, u.fault(errClosed, nil)
		}
		select {
		case <-starting:
		case <-ctx.Done():
			return nil, u.fault(fmt.Errorf("it was still starting: %w", context.Cause(ctx)), nil)
		}
	}
}

// restart begins one start that all waiting calls share, and that none of them
// can cancel. It needs u.mu.
func (u *upstream) restart(pause time.Duration) {
	done := make(chan struct{})
	spawned := u.pool.spawn(func() {
		if sleep(u.pool.life, pause) == nil {
			_ = u.start() // the calls read its error from u.err
		}
		u.mu.Lock()
		u.starting = nil
		u.mu.Unlock()
		close(done)
	})
	if spawned {
		u.state, u.starting, u.err = Starting, done, nil
	}
}

// fault wraps an error for users. p may be nil.
func (u *upstream) fault(err error, p *process) error {
	e := &ServerError{Server: u.Name, Err: u.secrets.wrap(err)}
	if p != nil {
		e.Stderr = p.stderr.end(u.secrets)
	}
	return e
}
