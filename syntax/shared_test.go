//go:build shared

package syntax

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestSharedPlansRoundTrip(t *testing.T) {
	files, _ := filepath.Glob("../../shared/conformance/cases/plans/*.plans")
	if len(files) == 0 {
		t.Fatal("there are no shared plans")
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range strings.Split("\n"+string(data), "\n=== ")[1:] {
			head, src, _ := strings.Cut(c, "\n")
			if p, err := Parse([]byte(src)); err == nil {
				checkRoundTrips(t, src, p)
			} else if !strings.Contains(head, " refused") {
				t.Errorf("%s: %v", head, err)
			}
		}
	}
}

// TestAgainstCPython parses functions of Python's own library, and has CPython
// compare its tree of each with its trees of what Plan and Format write.
func TestAgainstCPython(t *testing.T) {
	listed, err := exec.Command("python3", "testdata/cpython.py", "list").Output()
	var sources []string
	if err != nil || json.Unmarshal(listed, &sources) != nil || len(sources) < 1000 {
		t.Fatalf("%d functions: %v", len(sources), err)
	}
	var cases [][]string
	for _, src := range sources {
		p, err := ParsePlan(src)
		if err != nil {
			if f := faultsOf(t, src)[0]; f.Code != codeUnsupported && !strings.Contains(f.Message, "surrogate") && !strings.Contains(f.Message, "relative") {
				t.Errorf("%s\n%v", src, err)
			}
			continue
		}
		checkRoundTrips(t, src, p)
		printed, _ := Plan(p)
		formatted, _ := Format(src)
		cases = append(cases, []string{src, printed, formatted})
	}
	input, _ := json.Marshal(cases)
	compare := exec.Command("python3", "testdata/cpython.py", "compare")
	compare.Stdin = bytes.NewReader(input)
	if out, err := compare.CombinedOutput(); err != nil {
		t.Errorf("%v\n%.4000s", err, out)
	}
	t.Logf("compared %d of %d functions", len(cases), len(sources))
}
