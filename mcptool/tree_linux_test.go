package mcptool

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// family waits for a "parent" server to write its process id and its child's.
func family(t *testing.T, path string) (parent, child int) {
	t.Helper()
	eventually(t, "the process ids", func() bool {
		data, _ := os.ReadFile(path)
		n, _ := fmt.Sscan(string(data), &parent, &child)
		return n == 2
	})
	return parent, child
}

func wantEnded(t *testing.T, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		eventually(t, "a process to end", func() bool {
			stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			return err != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}

func TestNoProcessOutlivesClose(t *testing.T) {
	t.Parallel()
	for _, quirks := range []string{"parent", "parent stubborn"} {
		pids := filepath.Join(t.TempDir(), "pids")
		connect(t, nil, fake("s", quirks, "PIDS", pids)).Close()
		parent, child := family(t, pids)
		wantEnded(t, parent, child)
	}
}

func TestNoProcessOutlivesAnInterruptedHandshake(t *testing.T) {
	t.Parallel()
	pids := filepath.Join(t.TempDir(), "pids")
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		_, err := Connect(ctx, []Server{fake("s", "parent stubborn mute", "PIDS", pids)}, nil)
		done <- err
	}()
	parent, child := family(t, pids)
	cancel()
	wantError(t, <-done, false, `server "s"`, "still starting")
	wantEnded(t, parent, child)
}

func TestNoServerOutlivesAKilledHost(t *testing.T) {
	t.Parallel()
	pids := filepath.Join(t.TempDir(), "pids")
	host := exec.Command(os.Args[0])
	host.Env = append(os.Environ(), quirksVariable+"=host stubborn", "PIDS="+pids)
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	server, child := family(t, pids)
	defer syscall.Kill(child, syscall.SIGKILL) //nolint:errcheck // the death signal reaches one generation
	_ = host.Process.Kill()
	_ = host.Wait()
	wantEnded(t, server)
}
