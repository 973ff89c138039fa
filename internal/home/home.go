// Package home finds the directory that holds Treelang's state: the journal,
// saved plans, learned result shapes and tokens.
package home

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Variable is the environment variable that names the state directory.
const Variable = "TREELANG_HOME"

// Path returns the absolute path of elem inside the state directory, which is
// $TREELANG_HOME or else "treelang" in the user's state directory. It creates nothing.
func Path(elem ...string) (string, error) {
	root := os.Getenv(Variable)
	if root == "" {
		state, err := userStateDir()
		if err != nil {
			return "", fmt.Errorf("there is no place for state; set %s: %w", Variable, err)
		}
		root = filepath.Join(state, "treelang")
	}
	return filepath.Abs(filepath.Join(root, filepath.Join(elem...)))
}

// Dir is [Path] for a directory. It creates what is missing, for the user alone.
func Dir(elem ...string) (string, error) {
	dir, err := Path(elem...)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("cannot make the state directory; set %s to another: %w", Variable, err)
	}
	return dir, nil
}

func userStateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // %LocalAppData%, which does not roam
	case "darwin":
		return os.UserConfigDir() // Application Support
	}
	dir, err := os.UserHomeDir()
	return filepath.Join(dir, ".local", "state"), err
}
