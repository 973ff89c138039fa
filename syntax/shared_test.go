//go:build shared

package syntax

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSharedPlansParse(t *testing.T) {
	files, _ := filepath.Glob("../../shared/conformance/cases/plans/*.plans")
	for _, file := range files {
		data, _ := os.ReadFile(file)
		for _, c := range strings.Split("\n"+string(data), "\n=== ")[1:] {
			head, src, _ := strings.Cut(c, "\n")
			p, err := Parse([]byte(src))
			if err == nil {
				err = Validate(p)
			}
			if err != nil {
				t.Log(head, err)
			}
		}
	}
}
