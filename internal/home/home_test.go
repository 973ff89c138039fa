package home

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestTheVariableWinsOverTheStateDirectory(t *testing.T) {
	state, own := t.TempDir(), t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	for variable, want := range map[string]string{"": filepath.Join(state, "treelang", "a"), own: filepath.Join(own, "a")} {
		t.Setenv(Variable, variable)
		if got, err := Path("a"); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
		if _, err := os.Stat(want); err == nil {
			t.Errorf("Path made %s", want)
		}
	}
}

func TestDirIsPrivate(t *testing.T) {
	t.Setenv(Variable, filepath.Join(t.TempDir(), "new"))
	dir, err := Dir("plans")
	if err != nil {
		t.Fatal(err)
	}
	for _, made := range []string{dir, filepath.Dir(dir)} {
		info, err := os.Stat(made)
		if err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
			t.Errorf("%s: %v, %v", made, info, err)
		}
	}
}
