package mcptool

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"mime"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// A webTransport lies under the SDK's two HTTP transports. It adds the configured
// headers and the stored token, notes how far each request got, and passes
// response bodies through the tap.
type webTransport struct {
	server *upstream
	tap    *tap
	base   http.RoundTripper
	origin *url.URL
	tokens *tokenStore // nil if the config gives its own Authorization

	life       context.Context
	end        context.CancelFunc
	lastStatus atomic.Int32
}

func newWebTransport(u *upstream, t *tap) *webTransport {
	w := &webTransport{server: u, tap: t, base: http.DefaultTransport}
	if standard, ok := w.base.(*http.Transport); ok {
		own := standard.Clone()
		own.MaxIdleConnsPerHost = own.MaxIdleConns // the default of 2 would reconnect for most overlapping calls
		w.base = own
	}
	w.origin, _ = url.Parse(u.URL) // Server.validate has parsed it
	w.life, w.end = context.WithCancel(context.Background())
	if !u.authorizes() {
		w.tokens = newTokenStore(u.pool.opts.TokenDir, u.URL)
	}
	return w
}

func (w *webTransport) close() {
	w.end()
	(&http.Client{Transport: w.base}).CloseIdleConnections()
}

// wrongTransport reports whether the address answered as an sse server does to a POST.
func (w *webTransport) wrongTransport() bool {
	status := w.lastStatus.Load()
	return status == http.StatusBadRequest || status == http.StatusNotFound || status == http.StatusMethodNotAllowed
}

func (w *webTransport) unauthorized() bool { return w.lastStatus.Load() == http.StatusUnauthorized }

func (w *webTransport) loginHint() string {
	if w.tokens == nil {
		return "it refused the Authorization header in its config"
	}
	return "run: treelang login " + w.server.Name
}

func (w *webTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	sent := ownEnvelope(req)
	ex := w.tap.claim(req.Context(), sent.method, sent.id)
	defer w.tap.wrote(req.Context(), sent.method)
	ctx, cancel := context.WithCancel(req.Context())
	stop := context.AfterFunc(w.life, cancel)
	finish := func() { stop(); cancel() }
	if ex != nil {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
			// Go asks for a second connection only if it sent nothing on the first.
			GetConn: func(string) { w.tap.note(ex, func(o *outcome) { o.sent = false }) },
			GotConn: func(httptrace.GotConnInfo) { w.tap.note(ex, func(o *outcome) { o.sent = true }) },
		})
	}
	resp, err := w.send(req.Clone(ctx))
	if err != nil {
		finish()
		return nil, err
	}
	if req.Method != http.MethodDelete {
		w.lastStatus.Store(int32(resp.StatusCode))
	}
	w.tap.note(ex, func(o *outcome) { o.sent, o.status = true, resp.StatusCode })
	resp.Body, resp.ContentLength = w.filter(resp, ex, finish), -1
	return resp, nil
}

// ownEnvelope reads the message of a request that belongs to an exchange.
func ownEnvelope(req *http.Request) envelope {
	if req.GetBody == nil || req.Context().Value(exchangeKey{}) == nil {
		return envelope{}
	}
	body, _ := req.GetBody() // the SDK's bodies are in memory, and cannot fail
	data, _ := io.ReadAll(body)
	env, _ := frame{data: data}.envelope()
	return env
}

// send adds the credentials, which go to the configured origin alone. A refused
// token is refreshed once: a request that got 401 was not carried out.
func (w *webTransport) send(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != w.origin.Scheme || req.URL.Host != w.origin.Host {
		return w.base.RoundTrip(req)
	}
	w.server.addHeaders(req)
	if w.tokens == nil {
		return w.base.RoundTrip(req)
	}
	token, err := w.authorize(req, "")
	if err != nil {
		return nil, err
	}
	resp, err := w.base.RoundTrip(req)
	if err != nil || resp.StatusCode != http.StatusUnauthorized {
		return resp, err
	}
	again := req.Clone(req.Context())
	if fresh, err := w.authorize(again, token); err != nil || fresh == token {
		return resp, nil //nolint:nilerr // the 401 says more than the failed refresh
	}
	_ = resp.Body.Close() // it is not needed
	if req.GetBody != nil {
		again.Body, _ = req.GetBody() // in memory, as in ownEnvelope
	}
	return w.base.RoundTrip(again)
}

func (w *webTransport) authorize(req *http.Request, refused string) (string, error) {
	token, err := w.tokens.access(req.Context(), refused, w.server.secrets)
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return token, err
}

func (s *Server) addHeaders(req *http.Request) {
	for name, v := range s.Headers {
		// The transport's own Accept and Content-Type must stand.
		if name = http.CanonicalHeaderKey(name); name != "Accept" && name != "Content-Type" {
			req.Header.Set(name, v)
		}
	}
}

func (s *Server) authorizes() bool {
	for name := range s.Headers {
		if http.CanonicalHeaderKey(name) == "Authorization" {
			return true
		}
	}
	return false
}

// filter returns the body that the SDK reads.
func (w *webTransport) filter(resp *http.Response, ex *exchange, finish func()) io.ReadCloser {
	source := resp.Body
	body := &filteredBody{source: source, finish: finish}
	if kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")); kind == "text/event-stream" {
		lines := bufio.NewReader(source)
		body.next = func() ([]byte, error) { return w.nextEvent(lines) }
	} else {
		body.next = func() ([]byte, error) { return w.wholeBody(source, ex) }
	}
	return body
}

func (w *webTransport) wholeBody(body io.Reader, ex *exchange) ([]byte, error) {
	limit := int64(maxOtherMessage)
	if ex != nil {
		limit = max(limit, ex.limit)
	}
	data, err := io.ReadAll(io.LimitReader(body, limit+1))
	if err != nil {
		return nil, err
	}
	if len(data) == 0 {
		return nil, io.EOF
	}
	f := frame{data: data, size: int64(len(data)), cut: int64(len(data)) > limit}
	if f.cut && ex != nil {
		return encode(w.tap.answer(w.tap.idOf(ex), f, nil, errCut)), io.EOF
	}
	if msg := w.tap.receive(f); msg != nil {
		return encode(msg), io.EOF
	}
	return data, io.EOF
}

// nextEvent rewrites one server-sent event: a message gives way to what the tap
// returns for it, and every other field stays.
func (w *webTransport) nextEvent(lines *bufio.Reader) ([]byte, error) {
	var event []byte
	var f frame
	isMessage := true
	for {
		line, err := readLine(lines, w.tap.limit)
		if err != nil { // an event that the stream's end cut short is no answer
			if _, partial := f.envelope(); partial != nil {
				return nil, err
			}
		}
		if line.size == 0 {
			break
		}
		switch field, content, _ := bytes.Cut(line.data, []byte(":")); string(field) {
		case "data":
			line.size -= int64(len(line.data) - len(content))
			line.data = content
			f.extend(line, w.tap.limit)
		case "event":
			kind := string(bytes.TrimSpace(content))
			isMessage = kind == "message" || kind == ""
			fallthrough
		case "id", "retry":
			if len(event) < readBuffer {
				event = append(append(event, line.data...), '\n')
			}
		}
	}
	data := bytes.TrimSpace(f.data)
	if isMessage && len(data) > 0 {
		data = encode(w.tap.receive(f))
	}
	for line := range bytes.Lines(data) {
		event = append(append(append(event, "data: "...), bytes.TrimSuffix(line, []byte("\n"))...), '\n')
	}
	return append(event, '\n'), nil
}

func encode(msg jsonrpc.Message) []byte {
	if msg == nil {
		return nil
	}
	data, _ := jsonrpc.EncodeMessage(msg) // its parts were read as JSON
	return data
}

// A filteredBody gives the pieces that next makes from its source.
type filteredBody struct {
	source io.Closer
	finish func()
	next   func() ([]byte, error)
	rest   []byte
	err    error
}

func (b *filteredBody) Read(p []byte) (int, error) {
	for len(b.rest) == 0 {
		if b.err != nil {
			return 0, b.err
		}
		b.rest, b.err = b.next()
	}
	n := copy(p, b.rest)
	b.rest = b.rest[n:]
	return n, nil
}

func (b *filteredBody) Close() error {
	defer b.finish()
	return b.source.Close()
}
