package mcptool

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	hidden = "[hidden]"
	// minSecret is the length below which a value, such as "1" or "debug", counts as
	// a secret only if its name says so.
	minSecret = 6
)

// A redactor removes a server's secrets from text.
type redactor struct {
	mu      sync.Mutex
	secrets []string // the longest first, so that none is replaced in part
}

func newRedactor(s *Server) *redactor {
	r := &redactor{}
	r.add(s.Secrets...)
	for name, v := range s.Env {
		r.addNamed(name, v)
	}
	for name, v := range s.Headers {
		r.addNamed(name, v)
		if _, credentials, ok := strings.Cut(v, " "); ok { // as in "Bearer …"
			r.addNamed(name, credentials)
		}
	}
	for _, pair := range os.Environ() {
		if name, v, _ := strings.Cut(pair, "="); namesSecret(name) && len(v) >= minSecret {
			r.add(v)
		}
	}
	r.addFromURL(s.URL)
	return r
}

func namesSecret(name string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc([]string{"TOKEN", "SECRET", "PASSW", "KEY", "AUTHORIZATION", "CREDENTIAL"},
		func(word string) bool { return strings.Contains(name, word) })
}

func (r *redactor) addNamed(name, v string) {
	if len(v) >= minSecret || (len(v) > 1 && namesSecret(name)) {
		r.add(v)
		r.addFromURL(v)
	}
}

func (r *redactor) addFromURL(address string) {
	u, err := url.Parse(address)
	if err != nil {
		return
	}
	if password, ok := u.User.Password(); ok {
		r.add(password)
	}
	for name, values := range u.Query() {
		for _, v := range values {
			r.addNamed(name, v)
		}
	}
}

// add takes each secret in the forms in which a program is likely to print it.
func (r *redactor) add(secrets ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, secret := range secrets {
		quoted, _ := json.Marshal(secret) // a string always marshals
		forms := []string{secret, string(quoted[1 : len(quoted)-1]), url.QueryEscape(secret)}
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); len(line) >= minSecret {
				forms = append(forms, line)
			}
		}
		for _, form := range forms {
			if form != "" && !slices.Contains(r.secrets, form) {
				r.secrets = append(r.secrets, form)
			}
		}
	}
	slices.SortStableFunc(r.secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

func (r *redactor) clean(text string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var pairs []string
	for _, secret := range r.secrets {
		if strings.Contains(text, secret) {
			pairs = append(pairs, secret, hidden)
		}
	}
	if pairs == nil {
		return text
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// wrap returns an error with clean text that still matches in [errors.Is].
func (r *redactor) wrap(err error) error {
	text := err.Error()
	if request, ok := errors.AsType[*url.Error](err); ok {
		// Some services put the secret in the path, so only the host is shown.
		if u, err := url.Parse(request.URL); err == nil {
			text = strings.ReplaceAll(text, request.URL, u.Scheme+"://"+u.Host)
		}
	}
	return &cleanError{r.clean(text), err}
}

// A cleanError does not unwrap, which would give the secrets back.
type cleanError struct {
	text  string
	cause error
}

func (e *cleanError) Error() string { return e.text }

func (e *cleanError) Is(target error) bool { return errors.Is(e.cause, target) }

// A tail keeps the end of a stream. It holds far more than it shows, so that a
// secret is cut in two only out of sight.
type tail struct {
	mu   sync.Mutex
	data []byte
}

const (
	tailKept  = 32 << 10
	tailShown = 2 << 10
	tailLines = 20
)

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	if len(t.data) > 2*tailKept {
		t.data = slices.Delete(t.data, 0, len(t.data)-tailKept)
	}
	return len(p), nil
}

// end returns the last lines, without secrets or control characters.
func (t *tail) end(r *redactor) string {
	t.mu.Lock()
	text := r.clean(string(t.data))
	t.mu.Unlock()
	text = strings.Map(func(c rune) rune {
		if unicode.IsControl(c) && c != '\n' && c != '\t' {
			return -1
		}
		return c
	}, text[max(len(text)-tailShown, 0):])
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(len(lines)-tailLines, 0):], "\n")
}
