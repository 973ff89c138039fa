package mcptool

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/treelang/treelang/tool"
	"github.com/treelang/treelang/value"
)

// Progress is a server's report on a call that is under way.
type Progress struct {
	Progress float64 `json:"progress"`
	Total    float64 `json:"total"` // zero if unknown
	Message  string  `json:"message"`
}

type progressKey struct{}

// WithProgress returns a context whose calls ask their server for progress and pass
// it to report. Reports come in order, before their call returns. The server's
// other messages wait for report, so it must be quick.
func WithProgress(ctx context.Context, report func(Progress)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// call makes one tools/call and returns the whole result. A request is sent a
// second time only if the first is known not to have been carried out.
func (u *upstream) call(ctx context.Context, name string, args tool.Args) (value.Value, error) {
	if err := u.admit(ctx); err != nil {
		return value.Value{}, u.fault(fmt.Errorf("the call was still waiting for its turn: %w", err), nil)
	}
	defer u.release()
	for attempt := 1; ; attempt++ {
		l, err := u.connected(ctx)
		if err != nil {
			return value.Value{}, err
		}
		out := l.callTool(ctx, name, args)
		if out.answered {
			u.strikes.Store(0)
		}
		if out.err == nil {
			return out.result, nil
		}
		gone := ctx.Err() == nil && l.gone(ctx, out)
		if !out.answered && ctx.Err() == nil {
			out.err = l.explain(out.err)
		}
		if gone {
			u.retire(l, out.err)
		}
		if !gone || !out.harmless() || attempt == 2 {
			return value.Value{}, u.callError(l, out)
		}
	}
}

func (u *upstream) callError(l *link, out outcome) error {
	switch {
	case out.answered:
		return u.fault(out.err, nil)
	case out.harmless():
		return u.fault(fmt.Errorf("the call was not made: %w", out.err), l.process)
	}
	return u.fault(fmt.Errorf("%w: %w", tool.ErrNoAnswer, out.err), l.process)
}

// admit waits for the server's limits on concurrency and rate.
func (u *upstream) admit(ctx context.Context) error {
	if u.slots != nil {
		select {
		case u.slots <- struct{}{}:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if u.limiter != nil {
		turn := u.limiter.Reserve()
		if err := sleep(ctx, turn.Delay()); err != nil {
			turn.Cancel()
			u.release()
			return err
		}
	}
	return nil
}

func (u *upstream) release() {
	if u.slots != nil {
		<-u.slots
	}
}

var errTimedOut = errors.New("it timed out")

func (l *link) callTool(ctx context.Context, name string, args tool.Args) outcome {
	ctx, cancel := context.WithTimeoutCause(ctx, l.server.Timeout, errTimedOut)
	defer cancel()
	params := &mcp.CallToolParams{Name: name, Arguments: args.Value()}
	if report, _ := ctx.Value(progressKey{}).(func(Progress)); report != nil {
		token := l.tap.listen(report)
		defer l.tap.unlisten(token)
		params.Meta = mcp.Meta{"progressToken": token}
	}
	out := l.tap.exchange(ctx, methodCall, func(ctx context.Context) error {
		_, err := l.session.CallTool(ctx, params)
		return err
	})
	if errors.Is(out.err, errTimedOut) {
		out.err = fmt.Errorf("%w after %v", out.err, l.server.Timeout)
	}
	return out
}

// gone reports whether a failed call shows its link to be of no more use. Servers
// report an expired session in many ways, so the session itself is asked.
func (l *link) gone(ctx context.Context, out outcome) bool {
	switch {
	case l.process != nil:
		return l.process.broken.Load()
	case errors.Is(out.err, errTimedOut), errors.Is(out.err, tool.ErrTooLarge):
		return false
	case out.status == http.StatusTooManyRequests:
		return false
	case errors.Is(out.err, mcp.ErrConnectionClosed), errors.Is(out.err, mcp.ErrSessionMissing):
		return true
	case l.transport == HTTP && l.session.ID() == "":
		return false // there is no session to lose
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err := l.session.Ping(ctx, nil)
	return err != nil && ctx.Err() == nil && !methodNotFound(err)
}
