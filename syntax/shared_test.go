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
				continue
			}
			text, err := Plan(p)
			q, _ := ParsePlan(text)
			r, err2 := ParseTree(JSON(p))
			f, _ := Format(src)
			g, _ := Format(f)
			h, _ := ParsePlan(f)
			if err != nil || err2 != nil || !Equal(p, q) || !Equal(p, r) || f != g || !Equal(h, p) {
				t.Error(head, err, err2, f)
			}
			if len(src) > 1000 && len(src) < 1150 { t.Log(f) }
		}
	}
}
