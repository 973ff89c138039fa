package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/internal/run"
	"github.com/treelang/treelang/policy"
	"github.com/treelang/treelang/syntax"
	"github.com/treelang/treelang/tool"
	"github.com/treelang/treelang/value"
)

// What the client and the workers tell each other.

// version is that of these types, of all that is in the store, and of the machine's
// behaviour, which a workflow's replay depends on. A worker refuses a run of another.
const version = 1

const (
	workflowName = "treelang.run"
	activityName = "treelang.call"
	questionName = "treelang.question"
	answerName   = "treelang.answer"
)

// A program is a source with the definitions that it was checked against.
type program struct {
	Source string
	Tools  []definition
	Policy *policy.Policy
}

type definition struct {
	Server, Name, Description string
	InputSchema, OutputSchema value.Value
	Effects                   tool.Effects
	Timing                    tool.Timing
	MaxConcurrency            int
	Sources                   []string
	Program                   *program // of a program that is used as a tool
}

// describe lists the whole set, since a tool's name depends on its neighbours'.
func describe(source string, set *tool.Set, used []*tool.Tool, rules *policy.Policy) *program {
	p := &program{Source: source, Policy: rules}
	for _, t := range set.All() {
		if slices.Contains(tool.Builtins().All(), t) {
			continue
		}
		d := definition{t.Server, t.Name, t.Description, t.InputSchema, t.OutputSchema, t.Effects, t.Timing, t.MaxConcurrency, t.Sources, nil}
		if inner, ok := t.Program.(*run.Program); ok && slices.Contains(used, t) {
			d.Program = describe(string(syntax.JSON(inner.Tree)), inner.Set, inner.Info.Tools, inner.Policy)
		}
		p.Tools = append(p.Tools, d)
	}
	return p
}

// confirms reports whether the policy of p, or of a program that it uses, may ask for a confirmation.
func (p *program) confirms() bool {
	return p.Policy != nil && len(p.Policy.Confirm) > 0 ||
		slices.ContainsFunc(p.Tools, func(d definition) bool { return d.Program != nil && d.Program.confirms() })
}

func (p *program) compile() (*treelang.Program, error) {
	tools := make([]*tool.Tool, len(p.Tools))
	for i, d := range p.Tools {
		tools[i] = &tool.Tool{
			Server: d.Server, Name: d.Name, Description: d.Description, InputSchema: d.InputSchema, OutputSchema: d.OutputSchema,
			Effects: d.Effects, Timing: d.Timing, MaxConcurrency: d.MaxConcurrency, Sources: d.Sources,
		}
		if d.Program == nil {
			continue
		}
		inner, err := d.Program.compile()
		if err != nil {
			return nil, err
		}
		made, err := inner.Tool(d.Name, d.Description)
		if err != nil {
			return nil, err
		}
		tools[i].Program = made.Program
	}
	return treelang.Compile(p.Source, treelang.Options{Tools: tool.NewSet(tools...), Policy: p.Policy})
}

// An order is all that stays the same through a run.
type order struct {
	Program                     *program
	Inputs                      value.Value
	Limits                      treelang.Limits
	Retry                       treelang.Retry
	Collect, ShareReads, Attend bool // Attend: the client answers confirmations
}

// A request is one attempt of a call, or a question about one.
type request struct {
	Run, Server, Name string
	Raw               bool
	Args              parcel
	Line, Column      int
	Memory            int64 // the most that the result may take
	Number            int   // of a question
}

// A reply is a tool's answer. A failure of the tool is no failure of the activity, so
// that it is retried by the run's rules and not by Temporal's.
type reply struct {
	Value   value.Value
	Failure *toolFailure `json:",omitempty"`
}

type toolFailure struct {
	Message string
	Marks   []int // positions in marks
}

// marks are the errors by which a run tells failures apart.
var marks = []error{tool.ErrNoAnswer, tool.ErrAbort, tool.ErrTooLarge, treelang.ErrInDoubt, context.Canceled}

func failureOf(err error) *toolFailure {
	if err == nil {
		return nil
	}
	f := &toolFailure{Message: err.Error()}
	for i, mark := range marks {
		if errors.Is(err, mark) {
			f.Marks = append(f.Marks, i)
		}
	}
	return f
}

func (f *toolFailure) Error() string { return f.Message }

func (f *toolFailure) Is(target error) bool {
	return slices.Contains(f.Marks, slices.Index(marks, target))
}

type answer struct {
	Number  int
	Consent treelang.Consent
}

// An ending is the result of a run.
type ending struct {
	Value   value.Value
	Log     string
	Stats   treelang.Stats
	Faults  syntax.Faults
	Failure *runFailure
}

type runFailure struct {
	Kind                            int // a position in kinds
	Message, Redacted, Class, Limit string
	Stack                           []treelang.Frame
	Server, Tool                    string
	Args                            value.Value
	Cause                           *toolFailure
}

var kinds = []error{treelang.ErrAborted, treelang.ErrLimit, treelang.ErrTool, treelang.ErrProgram, treelang.ErrPolicy, treelang.ErrInDoubt, context.Canceled}

// endingOf takes what a run returned, and the writes that it left under way.
func endingOf(result treelang.Result, err error, unheard []*tool.Call) ending {
	end := ending{Value: result.Value, Log: result.Log, Stats: result.Stats}
	e, failed := errors.AsType[*treelang.Error](err)
	switch {
	case failed:
		addDoubts(e, unheard)
		end.Failure = &runFailure{
			Kind: max(slices.Index(kinds, e.Kind), 0), Message: e.Message, Redacted: e.Redacted,
			Class: e.Class, Limit: e.Limit, Stack: e.Stack, Cause: failureOf(e.Cause),
		}
		if e.Call != nil {
			end.Failure.Server, end.Failure.Tool, end.Failure.Args = e.Call.Tool.Server, e.Call.Tool.Name, e.Call.Args
		}
	case err != nil && !errors.As(err, &end.Faults):
		end.Failure = &runFailure{Message: err.Error(), Redacted: treelang.ErrAborted.Error()}
	}
	return end
}

// addDoubts names the writes in e, since there is no journal to look them up in.
func addDoubts(e *treelang.Error, writes []*tool.Call) {
	for _, call := range writes {
		e.Message += fmt.Sprintf("; %s %.200s is in doubt, since it began and got no answer", call.Tool.ID(), call.Args)
	}
	if len(writes) > 0 {
		e.Call, e.Cause = cmp.Or(e.Call, writes[0]), errors.Join(e.Cause, treelang.ErrInDoubt)
	}
}

func (end ending) unpack(set *tool.Set) (treelang.Result, error) {
	result, f := treelang.Result{Value: end.Value, Log: end.Log, Stats: end.Stats}, end.Failure
	switch {
	case len(end.Faults) > 0:
		return result, end.Faults
	case f == nil:
		return result, nil
	}
	e := &treelang.Error{Kind: kinds[f.Kind], Message: f.Message, Redacted: f.Redacted, Class: f.Class, Limit: f.Limit, Stack: f.Stack}
	if f.Cause != nil {
		e.Cause = f.Cause
	}
	if f.Tool != "" {
		e.Call = &tool.Call{Tool: find(set, f.Server, f.Tool), Args: f.Args}
	}
	return result, e
}

// find returns the tool of exactly that server and name, or else a bare definition.
func find(set *tool.Set, server, name string) *tool.Tool {
	wanted := &tool.Tool{Server: server, Name: name}
	for _, s := range []*tool.Set{set, tool.Builtins()} {
		if t, err := s.Lookup(wanted.ID()); err == nil && t.Server == server && t.Name == name {
			return t
		}
	}
	return wanted
}
