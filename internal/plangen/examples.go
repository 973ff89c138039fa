package plangen

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// An Example is a paragraph of a file: statements and a last expression, each
// after ">>> ", and then the expression's repr or "raises" and a class.
type Example struct {
	Source string // a plan whose result is the repr
	Want   string
}

// Examples reads the files that match a pattern. It fails if they hold no example.
func Examples(pattern string) ([]Example, error) {
	paths, _ := filepath.Glob(pattern)
	var all []Example
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		text := strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), ">>> ", "")
		for paragraph := range strings.SplitSeq(strings.TrimSpace(text), "\n\n") {
			lines := strings.Split(paragraph, "\n")
			last := len(lines) - 2
			lines[last] = "repr(" + lines[last] + ")"
			all = append(all, Example{strings.Join(lines[:last+1], "\n"), lines[last+1]})
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("no examples in %s", pattern)
	}
	return all, nil
}

// Check fails if an outcome is not what x wants.
func (x Example) Check(outcome Outcome) error {
	got, _ := outcome.Value.AsString()
	if outcome.Raised != "" {
		got = "raises " + outcome.Raised
	}
	if got != x.Want {
		return fmt.Errorf("%s\n got %s\nwant %s", x.Source, got, x.Want)
	}
	return nil
}
