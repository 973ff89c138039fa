package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/treelang/treelang/journal"
	"github.com/treelang/treelang/mcptool"
	"github.com/treelang/treelang/tool"
	"github.com/treelang/treelang/value"
)

// The test binary is also the upstream server, and a gateway in front of that.
const roleVariable, journalVariable = "GATEWAY_TEST_ROLE", "GATEWAY_TEST_JOURNAL"

func TestMain(m *testing.M) {
	var err error
	switch os.Getenv(roleVariable) {
	case "":
		goleak.VerifyTestMain(m)
	case "upstream":
		err = upstreamServer().Run(context.Background(), &mcp.StdioTransport{})
	case "gateway":
		err = serveOnStdio()
	}
	if err != nil {
		log.Fatal(err)
	}
}

func process(name, role string) mcptool.Server {
	return mcptool.Server{Name: name, Command: os.Args[0], Env: map[string]string{roleVariable: role, "GORACE": "atexit_sleep_ms=0"}}
}

func serveOnStdio() error {
	pool, err := mcptool.Connect(context.Background(), []mcptool.Server{process("up", "upstream")}, nil)
	if err != nil {
		return err
	}
	defer pool.Close()
	opts := Options{Tools: tool.NewSet(pool.Tools()...)}
	if dir := os.Getenv(journalVariable); dir != "" {
		opts.Journal, opts.Plans = journal.New(filepath.Join(dir, "journal.db"), journal.Options{}), NewPlans(dir)
		defer opts.Journal.Close()
	}
	g, err := New(opts)
	if err != nil {
		return err
	}
	defer g.Close()
	return g.Server().Run(context.Background(), &mcp.StdioTransport{})
}

var (
	picture  = &mcp.ImageContent{MIMEType: "image/png", Data: []byte(strings.Repeat("pixels", 10000))}
	sound    = &mcp.AudioContent{MIMEType: "audio/wav", Data: []byte("samples")}
	document = &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "test://document", MIMEType: "text/plain", Text: "words"}}
)

func upstreamServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "up"}, &mcp.ServerOptions{Instructions: "Echo first."})
	add := func(name string, do func(context.Context, *mcp.CallToolRequest) []mcp.Content) {
		server.AddTool(&mcp.Tool{
			Name: name, Description: "Does " + name + ".", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
			InputSchema: json.RawMessage(`{"type":"object","properties":{"value":{}}}`),
		}, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: do(ctx, req)}, nil
		})
	}
	text := func(v value.Value) []mcp.Content { return []mcp.Content{&mcp.TextContent{Text: v.String()}} }
	echo := func(_ context.Context, req *mcp.CallToolRequest) []mcp.Content {
		return text(literal(string(req.Params.Arguments)).Get("value"))
	}
	add("echo", echo)
	add("pid", func(context.Context, *mcp.CallToolRequest) []mcp.Content { return text(value.Int(int64(os.Getpid()))) })
	add("media", func(context.Context, *mcp.CallToolRequest) []mcp.Content {
		return []mcp.Content{&mcp.TextContent{Text: "Look."}, picture, sound, document}
	})
	add("steps", func(ctx context.Context, req *mcp.CallToolRequest) []mcp.Content {
		for step := 1.0; step <= 3 && req.Params.GetProgressToken() != nil; step++ {
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: req.Params.GetProgressToken(), Progress: step, Total: 3, Message: "steps"})
		}
		seconds, _ := literal(string(req.Params.Arguments)).Get("value").AsInt()
		select { // clients drop progress that arrives together with the result
		case <-time.After(time.Duration(seconds) * time.Second):
		case <-ctx.Done():
		}
		return text(value.Int(3))
	})
	add("grow", func(context.Context, *mcp.CallToolRequest) []mcp.Content { add("grown", echo); return nil })
	return server
}

// inFront returns a gateway that follows the tools of some servers.
func inFront(t testing.TB, opts Options, servers ...mcptool.Server) *Gateway {
	t.Helper()
	var (
		mu   sync.Mutex
		pool *mcptool.Pool
	)
	opts.Status = func() []mcptool.Status { mu.Lock(); defer mu.Unlock(); return pool.Status() }
	g := start(t, nil, opts)
	mu.Lock()
	defer mu.Unlock()
	pool, err := mcptool.Connect(t.Context(), servers, &mcptool.Options{
		Resilient: true, Patience: time.Minute, OnChange: func(p *mcptool.Pool) { g.SetTools(tool.NewSet(p.Tools()...)) },
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	g.SetTools(tool.NewSet(pool.Tools()...))
	return g
}

// A shop is some Go tools that remember their calls.
type shop struct {
	mu      sync.Mutex
	calls   []string
	waiting chan struct{} // gets a signal when wait begins
	release chan struct{} // lets wait return
	stopped chan struct{} // gets a signal when wait is cancelled
}

func newShop() *shop {
	return &shop{waiting: make(chan struct{}, 64), release: make(chan struct{}), stopped: make(chan struct{}, 64)}
}

func (s *shop) tools() []*tool.Tool {
	type input struct {
		Value value.Value `json:"value"`
	}
	define := func(name, description string, effects tool.Effects, do func(context.Context, value.Value) (value.Value, error)) *tool.Tool {
		return tool.Func(name, description, func(ctx context.Context, in input) (value.Value, error) {
			s.mu.Lock()
			s.calls = append(s.calls, name+" "+in.Value.String())
			s.mu.Unlock()
			return do(ctx, in.Value)
		}, tool.OnServer("shop"), tool.WithEffects(effects))
	}
	echo := func(_ context.Context, v value.Value) (value.Value, error) { return v, nil }
	return []*tool.Tool{
		define("echo", "Gives its value back.", tool.ReadOnly, echo),
		define("secret", "Reads private data.", tool.ReadOnly, echo),
		define("refund", "Refunds an order.", 0, echo),
		define("fail", "Fails.", tool.ReadOnly, func(_ context.Context, v value.Value) (value.Value, error) { return v, errors.New("no " + v.String()) }),
		define("lose", "Loses its connection.", 0, func(_ context.Context, v value.Value) (value.Value, error) { return v, tool.ErrNoAnswer }),
		define("wait", "Takes long.", tool.ReadOnly, func(ctx context.Context, v value.Value) (value.Value, error) {
			s.waiting <- struct{}{}
			select {
			case <-s.release:
				return v, nil
			case <-ctx.Done():
				s.stopped <- struct{}{}
				return v, ctx.Err()
			}
		}),
	}
}

func (s *shop) made(t *testing.T, want ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.calls, want) {
		t.Errorf("the calls are %q, want %q", s.calls, want)
	}
}

func start(t testing.TB, tools []*tool.Tool, opts Options) *Gateway {
	t.Helper()
	opts.Tools = tool.NewSet(tools...)
	g, err := New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(g.Close)
	return g
}

func onDisk(t testing.TB) *journal.Store {
	store := journal.New(filepath.Join(t.TempDir(), "journal.db"), journal.Options{})
	t.Cleanup(func() { _ = store.Close() })
	return store
}

const withSessions = "2025-11-25"

type client struct {
	*mcp.ClientSession
	t testing.TB
}

func dial(t testing.TB, transport mcp.Transport, version string, opts *mcp.ClientOptions) *client {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, opts).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	if got := session.InitializeResult().ProtocolVersion; got != version {
		t.Fatalf("the protocol is %s, want %s", got, version)
	}
	return &client{session, t}
}

func connectWith(t testing.TB, g *Gateway, version string, opts *mcp.ClientOptions) *client {
	t.Helper()
	near, far := mcp.NewInMemoryTransports()
	if _, err := g.Server().Connect(t.Context(), far, nil); err != nil {
		t.Fatal(err)
	}
	return dial(t, near, version, opts)
}

func connect(t testing.TB, g *Gateway) *client {
	t.Helper()
	return connectWith(t, g, withSessions, nil)
}

// listen serves g on loopback, and returns its URL.
func listen(t testing.TB, g *Gateway, opts HTTPOptions) string {
	server := httptest.NewServer(g.Handler(opts))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
		for session := range g.Server().Sessions() {
			_ = session.Close()
		}
	})
	return server.URL
}

func connectHTTP(t testing.TB, url, version string, opts *mcp.ClientOptions) *client {
	t.Helper()
	return dial(t, &mcp.StreamableClientTransport{Endpoint: url}, version, opts)
}

// An outcome is a reply with its text and its structured content at hand.
type outcome struct {
	*mcp.CallToolResult
	t    testing.TB
	text string
	data value.Value
}

// call takes names and values in turn, and checks that the reply's two forms agree.
func (c *client) call(name string, pairs ...any) *outcome {
	c.t.Helper()
	args := map[string]any{}
	for pair := range slices.Chunk(pairs, 2) {
		args[pair[0].(string)] = pair[1]
	}
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: name, Arguments: args})
	if err != nil {
		c.t.Fatal(err)
	}
	structured, _ := json.Marshal(result.StructuredContent)
	o := &outcome{result, c.t, result.Content[0].(*mcp.TextContent).Text, literal(string(structured))}
	agree := false
	if data, err := value.Parse([]byte(o.text)); err == nil {
		agree, o.data = data.Equal(o.data), data
	}
	for _, v := range o.data.Fields() {
		agree = agree || v.Equal(value.String(o.text))
	}
	if !agree {
		c.t.Errorf("the text and the structured content differ:\n%.500s\n%.500s", o.text, structured)
	}
	return o
}

func (c *client) run(plan string, pairs ...any) *outcome {
	c.t.Helper()
	return c.call(runPlan, append(pairs, "plan", plan)...)
}

func (c *client) save(name, plan string) *outcome {
	c.t.Helper()
	return c.call(savePlan, "name", name, "description", "Does "+name+".", "plan", plan)
}

func (c *client) tools() map[string]*mcp.Tool {
	c.t.Helper()
	all := map[string]*mcp.Tool{}
	for t, err := range c.Tools(c.t.Context(), nil) {
		if err != nil {
			c.t.Fatal(err)
		}
		all[t.Name] = t
	}
	return all
}

func (o *outcome) field(path ...string) string {
	v := o.data
	for _, name := range path {
		v = v.Get(name)
	}
	if s, ok := v.AsString(); ok {
		return s
	}
	return v.String()
}

func (o *outcome) gives(want string) *outcome {
	o.t.Helper()
	if got, ok := o.data.Lookup("result"); o.IsError || !ok || got.String() != want {
		o.t.Fatalf("got %.1000s, want the result %s", o.text, want)
	}
	return o
}

func (o *outcome) says(words ...string) *outcome { o.t.Helper(); return o.holds(false, words) }

func (o *outcome) fails(words ...string) *outcome { o.t.Helper(); return o.holds(true, words) }

func (o *outcome) holds(isError bool, words []string) *outcome {
	o.t.Helper()
	if o.IsError != isError {
		o.t.Fatalf("isError is %v: %.1000s", o.IsError, o.text)
	}
	for _, word := range words {
		if !strings.Contains(o.text, word) {
			o.t.Errorf("%q is not in: %.2000s", word, o.text)
		}
	}
	return o
}

// finished waits for the run if the reply says that it is still going.
func (c *client) finished(o *outcome) *outcome {
	c.t.Helper()
	for o.field("status") == "running" {
		o = c.call(waitRun, "run", o.field("run"))
	}
	return o
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never happened that " + what)
		}
	}
}
