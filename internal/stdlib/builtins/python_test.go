//go:build shared

package builtins_test

import (
	"testing"

	"github.com/treelang/treelang/internal/plangen"
)

func TestExamplesAreWhatPythonGives(t *testing.T) {
	plangen.TestExamplesInPython(t, "testdata/*.txt")
}
