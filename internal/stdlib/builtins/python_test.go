//go:build shared

package builtins_test

import (
	"testing"

	"github.com/treelang/treelang/internal/plangen"
)

func TestExamplesAreWhatPythonGives(t *testing.T) {
	all := examples(t)
	var sources []string
	for _, x := range all {
		sources = append(sources, x.source)
	}
	outcomes, err := plangen.Python(t.Context(), sources)
	if err != nil {
		t.Fatal(err)
	}
	for i, x := range all {
		x.check(t, outcomes[i])
	}
}
