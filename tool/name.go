package tool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Identifier returns how a plan writes the name of a server or a tool. A character
// that an identifier cannot hold becomes "_", a leading digit gets "_" before it,
// and a Python keyword gets "_" after it.
func Identifier(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, name)
	if first, _ := utf8.DecodeRuneInString(name); name == "" || unicode.IsDigit(first) {
		return "_" + name
	}
	switch name {
	case "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue",
		"def", "del", "elif", "else", "except", "finally", "for", "from", "global", "if", "import", "in",
		"is", "lambda", "nonlocal", "not", "or", "pass", "raise", "return", "try", "while", "with", "yield":
		return name + "_"
	}
	return name
}

func asciiIdentifier(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '.' || r > unicode.MaxASCII {
			return '_'
		}
		return r
	}, name)
}

// distinctIdentifiers returns an identifier for each name, no two alike. Where
// several would share one, only a name that is spelled so keeps it, and the others
// are numbered in alphabetical order. So the order in which a server lists its
// tools never decides which of them a plan calls.
func distinctIdentifiers(names []string) []string {
	identifiers, wanted := make([]string, len(names)), map[string]int{}
	for i, name := range names {
		identifiers[i] = Identifier(name)
		wanted[identifiers[i]]++
	}
	var clashing []int
	kept := map[string]bool{}
	for i, identifier := range identifiers {
		if wanted[identifier] == 1 || identifier == names[i] && !kept[identifier] {
			kept[identifier] = true
		} else {
			clashing = append(clashing, i)
		}
	}
	slices.SortStableFunc(clashing, func(a, b int) int { return cmp.Compare(names[a], names[b]) })
	last := map[string]int{}
	for _, i := range clashing {
		base := identifiers[i]
		for wanted[identifiers[i]] > 0 {
			last[base] = max(last[base], 1) + 1
			identifiers[i] = fmt.Sprintf("%s_%d", base, last[base])
		}
		wanted[identifiers[i]]++
	}
	return identifiers
}
