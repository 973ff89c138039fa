package endpoint

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/treelang/treelang/value"
)

const (
	maxReply   = 64 << 20 // bytes; a stream spends a few hundred on each token
	maxFailure = 64 << 10
	maxWait    = 2 * time.Minute // a longer Retry-After is reported, not waited for
)

// A Watcher bounds the responses of one attempt and keeps the last, if it failed.
// The SDKs retry by themselves, but read only their own provider's form of error,
// which compatible servers and proxies do not keep to.
type Watcher struct {
	status int
	body   string
	wait   time.Duration
}

// Watch is a middleware for either SDK.
func (w *Watcher) Watch(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	*w = Watcher{}
	res, err := next(req)
	if err != nil {
		return res, err
	}
	if res.StatusCode < http.StatusBadRequest {
		res.Body = http.MaxBytesReader(nil, res.Body, maxReply)
		return res, nil
	}
	body, _ := io.ReadAll(io.LimitReader(res.Body, maxFailure)) // the status says enough if the body breaks off
	_ = res.Body.Close()
	res.Body = io.NopCloser(bytes.NewReader(body))
	*w = Watcher{status: res.StatusCode, body: string(body), wait: retryAfter(res.Header.Get("Retry-After"))}
	if w.wait > maxWait || w.rejected() || strings.Contains(w.body, "insufficient_quota") {
		res.Header.Set("X-Should-Retry", "false")
	}
	return res, nil
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at).Round(time.Second)
	}
	return 0
}

// rejected reports whether the server found fault with the request itself. Local
// servers answer 500 when they cannot turn a schema into a grammar.
func (w *Watcher) rejected() bool {
	if w.status == http.StatusInternalServerError {
		return strings.Contains(w.body, "schema") || strings.Contains(w.body, "grammar")
	}
	return w.status == http.StatusBadRequest || w.status == http.StatusUnprocessableEntity
}

func (w *Watcher) message() string {
	body, _ := value.Parse([]byte(w.body)) // null, if it is not JSON
	for _, field := range []value.Value{body.Get("error").Get("message"), body.Get("error"), body.Get("message"), body.Get("detail")} {
		if text, _ := field.AsString(); text != "" {
			return text
		}
	}
	return cmp.Or(strings.TrimSpace(w.body), http.StatusText(w.status))
}
