package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// A process holds the lock file of a run for as long as it has the run. The system
// releases it when the process dies, which is how a killed run is told from a live one.

// lockPatience outlasts a process that only looks at a lock, or is on its way out.
const lockPatience = 500 * time.Millisecond

func (s *Store) lockDir() string { return s.path + ".locks" }

func (s *Store) lockPath(id string) string { return filepath.Join(s.lockDir(), filepath.Base(id)) }

// lock takes a run for this Store, or fails with ErrBusy.
func (s *Store) lock(id string, patience time.Duration) (unlock func(), err error) {
	s.mu.Lock()
	taken := s.held[id]
	s.held[id] = true
	s.mu.Unlock()
	if taken {
		return nil, fmt.Errorf("%w: %s", ErrBusy, id)
	}
	forget := func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.held, id)
	}
	release, err := s.lockFile(id, patience)
	if err != nil {
		forget()
		return nil, s.explain(err)
	}
	return func() { release(); forget() }, nil
}

func (s *Store) lockSetup() (unlock func(), err error) {
	unlock, err = s.lockFile("setup", time.Minute)
	if errors.Is(err, ErrBusy) {
		return nil, errors.New("another process is making it, and does not finish")
	}
	return unlock, err
}

func (s *Store) lockFile(id string, patience time.Duration) (unlock func(), err error) {
	if s.path == "" {
		return func() {}, nil
	}
	if err := os.MkdirAll(s.lockDir(), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for {
		file := flock.New(s.lockPath(id))
		locked, err := file.TryLock()
		if err == nil && !locked {
			locked, err = file.TryLockContext(ctx, 5*time.Millisecond)
		}
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			return nil, fmt.Errorf("%w: %s", ErrBusy, id)
		case err != nil:
			return nil, err
		case locked && stillNamed(file):
			return func() {
				removed := os.Remove(file.Path()) == nil
				_ = file.Unlock()
				if !removed { // Windows removes only a file that nobody has open
					_ = os.Remove(file.Path())
				}
			}, nil
		}
		_ = file.Unlock()
	}
}

// stillNamed reports whether the locked file is the one at its path. The last
// holder removes the file, and a lock on a removed file keeps nobody out.
func stillNamed(file *flock.Flock) bool {
	locked, err := file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(file.Path())
	return err == nil && os.SameFile(locked, named)
}

// isHeld reports whether a live process has the run.
func (s *Store) isHeld(id string) bool {
	s.mu.Lock()
	held := s.held[id]
	s.mu.Unlock()
	if held || s.path == "" {
		return held
	}
	file := flock.New(s.lockPath(id), flock.SetFlag(os.O_RDONLY))
	defer file.Close()
	free, err := file.TryRLock()
	return !free && !errors.Is(err, fs.ErrNotExist)
}
