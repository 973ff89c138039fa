// Package treelangtest helps to test programs without their real tools: with
// [Fakes] that give scripted replies and note their calls, or with a fixture that
// was recorded from a real run.
package treelangtest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/treelang/treelang/tool"
	"github.com/treelang/treelang/value"
)

// Fakes is a group of fake tools with one log of calls. The zero Fakes is empty.
// Set the fakes up before calling [Fakes.Tools]; after that they are safe for
// concurrent use.
type Fakes struct {
	mu    sync.Mutex
	tools []*tool.Tool
	calls []Call
}

// A Call is one use of a fake.
type Call struct {
	Tool string      // the tool's [tool.Tool.ID]
	Args value.Value // an object
}

// String returns the call in the form shop.get_order({"id":1}).
func (c Call) String() string { return c.Tool + "(" + c.Args.String() + ")" }

// Add adds a tool named "tool" or "server.tool", whose parameters are all
// optional and take any value. It counts as writing until [Fake.WithEffects].
func (f *Fakes) Add(name string, params ...string) *Fake {
	t := &tool.Tool{Name: name}
	if server, member, ok := strings.Cut(name, "."); ok {
		t.Server, t.Name = server, member
	}
	properties := make([]value.Field, len(params))
	for i, param := range params {
		properties[i] = value.Field{Name: param, Value: value.Object()}
	}
	t.InputSchema = value.Object(
		value.Field{Name: "properties", Value: value.Object(properties...)},
		value.Field{Name: "additionalProperties", Value: value.Bool(false)},
	)
	return f.Like(t)
}

// Like adds a tool with the name, schemas and effects of another, so that a
// program is checked as it would be against that one.
func (f *Fakes) Like(original *tool.Tool) *Fake {
	fake := &Fake{group: f, tool: original.Clone()}
	fake.tool.Call, fake.tool.CallRaw, fake.tool.Program = fake.call, nil, nil
	f.tools = append(f.tools, fake.tool)
	return fake
}

// Tools returns the set of the fakes.
func (f *Fakes) Tools() *tool.Set { return tool.NewSet(f.tools...) }

// Calls returns the calls so far, in the order in which they began.
func (f *Fakes) Calls() []Call {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.calls)
}

// A Fake is a tool with a script. Each call takes the next reply, and the last
// reply answers all further calls. A call of a fake with no reply ends the run.
type Fake struct {
	group   *Fakes
	tool    *tool.Tool
	replies []tool.Handler
}

// WithEffects sets what the fake promises. The calls of one that does not write
// may overlap, and then take their replies in no fixed order.
func (f *Fake) WithEffects(effects tool.Effects) *Fake {
	f.tool.Effects = effects
	return f
}

// Returns adds a reply: what [value.Of] makes of result.
func (f *Fake) Returns(result any) *Fake {
	v, err := value.Of(result)
	if err != nil {
		err = fmt.Errorf("%w: the reply of the fake %s: %w", tool.ErrAbort, f.tool.ID(), err)
	}
	return f.Does(func(context.Context, tool.Args) (value.Value, error) { return v, err })
}

// Fails adds a reply that is a failure.
func (f *Fake) Fails(err error) *Fake {
	return f.Does(func(context.Context, tool.Args) (value.Value, error) { return value.Value{}, err })
}

// Does adds a reply that a function computes.
func (f *Fake) Does(reply tool.Handler) *Fake {
	f.replies = append(f.replies, reply)
	return f
}

func (f *Fake) call(ctx context.Context, args tool.Args) (value.Value, error) {
	if reply := f.next(args); reply != nil {
		return reply(ctx, args)
	}
	return value.Value{}, fmt.Errorf("%w: the fake %s has no reply", tool.ErrAbort, f.tool.ID())
}

func (f *Fake) next(args tool.Args) tool.Handler {
	f.group.mu.Lock()
	defer f.group.mu.Unlock()
	f.group.calls = append(f.group.calls, Call{f.tool.ID(), args.Value()})
	if len(f.replies) == 0 {
		return nil
	}
	reply := f.replies[0]
	if len(f.replies) > 1 {
		f.replies = f.replies[1:]
	}
	return reply
}
