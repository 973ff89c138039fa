package builtins_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/treelang/treelang/internal/rt"
	"github.com/treelang/treelang/internal/stdlib/builtins"
)

// tableRows returns the rows that the manual must have, made from the table itself.
func tableRows() []string {
	row := func(label string, names []string) string {
		slices.Sort(names)
		return "| " + label + " | `" + strings.Join(names, " ") + "` |"
	}
	module := builtins.Module()
	var functions, types, exceptions, methodRows []string
	for _, f := range module.Funcs {
		functions = append(functions, f.Name)
	}
	for _, t := range module.Types {
		if t.Extends(rt.BaseException) {
			exceptions = append(exceptions, t.Name)
			continue
		}
		types = append(types, t.Name)
		members := slices.Clone(t.Fields)
		for _, method := range t.Methods {
			members = append(members, method.Name)
		}
		if t.Statics != nil {
			for name := range t.Statics() {
				members = append(members, name)
			}
		}
		if len(members) > 0 {
			methodRows = append(methodRows, row("On `"+t.Name+"`", members))
		}
	}
	for name := range module.Constants {
		exceptions = append(exceptions, name)
	}
	return append([]string{row("Functions", functions), row("Types", types), row("Exceptions", exceptions)}, methodRows...)
}

func TestTheManualListsEveryName(t *testing.T) {
	page, err := os.ReadFile("../../../docs/builtins.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range tableRows() {
		if !strings.Contains(string(page), row) {
			t.Errorf("docs/builtins.md lacks the row\n%s", row)
		}
	}
}
