package temporal

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// A Store holds what is too large for a workflow's history: programs, call logs and
// large values. The client and every worker must reach the same one. What is under a
// key never changes. Its methods are called concurrently.
type Store interface {
	// Put makes data durable before it returns. Putting a key again does no harm.
	Put(run, key string, data []byte) error
	Get(run, key string) ([]byte, error)
	// Remove drops all that a run has put.
	Remove(run string) error
}

// Dir is a [Store] in a directory, which machines can share over a network file system.
// Only the user can read what it writes.
type Dir string

func (d Dir) path(names ...string) (string, error) {
	for _, name := range names {
		if !filepath.IsLocal(name) || filepath.Base(name) != name || name == "." {
			return "", fmt.Errorf("%q is not a name in the store", name)
		}
	}
	return filepath.Join(append([]string{string(d)}, names...)...), nil
}

// Put implements [Store].
func (d Dir) Put(run, key string, data []byte) error {
	path, err := d.path(run, key)
	if err != nil {
		return err
	}
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(data))
}

// Get implements [Store].
func (d Dir) Get(run, key string) ([]byte, error) {
	path, err := d.path(run, key)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		err = fmt.Errorf("%w (the client and the workers must share one store)", err)
	}
	return data, err
}

// Remove implements [Store].
func (d Dir) Remove(run string) error {
	path, err := d.path(run)
	if err != nil {
		return err
	}
	return os.RemoveAll(path)
}

// maxInline keeps the calls that one workflow task starts well inside Temporal's 4 MB
// for a message, at the greatest concurrency.
const maxInline = 8 << 10

// A parcel is JSON that travels through Temporal itself if it is small, and through
// the store if not. It is bytes so that no converter rounds its numbers.
type parcel struct {
	Inline []byte `json:"inline,omitempty"`
	Key    string `json:"key,omitempty"`
}

// A shelf is one run's part of a store.
type shelf struct {
	store Store
	run   string
}

func (s shelf) pack(v any) (parcel, error) {
	data, err := json.Marshal(v)
	if err != nil || len(data) <= maxInline {
		return parcel{Inline: data}, err
	}
	sum := sha256.Sum256(data)
	key := hex.EncodeToString(sum[:])
	return parcel{Key: key}, s.store.Put(s.run, key, data)
}

func (s shelf) unpack(p parcel, into any) (err error) {
	data := p.Inline
	if p.Key != "" {
		if data, err = s.store.Get(s.run, p.Key); err != nil {
			return err
		}
	}
	return json.Unmarshal(data, into)
}
