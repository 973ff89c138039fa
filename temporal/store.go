package temporal

import (
	"bytes"
	"context"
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
	Put(ctx context.Context, run, key string, data []byte) error
	// Get returns what was put. If nothing was, its error matches [io/fs.ErrNotExist].
	Get(ctx context.Context, run, key string) ([]byte, error)
	// Remove drops all that a run has put.
	Remove(ctx context.Context, run string) error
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
func (d Dir) Put(_ context.Context, run, key string, data []byte) error {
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
	if err := atomic.WriteFile(path, bytes.NewReader(data)); err != nil {
		return err
	}
	syncDir(filepath.Dir(path))
	syncDir(string(d))
	return nil
}

// syncDir makes the names in a directory durable, where the system can.
func syncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}

// Get implements [Store].
func (d Dir) Get(_ context.Context, run, key string) ([]byte, error) {
	path, err := d.path(run, key)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// Remove implements [Store].
func (d Dir) Remove(_ context.Context, run string) error {
	path, err := d.path(run)
	if err != nil {
		return err
	}
	return os.RemoveAll(path)
}
