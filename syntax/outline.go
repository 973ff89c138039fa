package syntax

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/treelang/treelang/value"
)

// Outline draws a valid tree for a terminal, a node to a line, each labelled with
// the last steps of its JSON Pointer. Control characters are escaped, and long
// values are cut.
func Outline(n Node) string {
	var b strings.Builder
	outline(&b, n, "", 0)
	return b.String()
}

func outline(b *strings.Builder, e element, prefix string, depth int) {
	type branch struct {
		label string
		to    element
	}
	var branches []branch
	var words []string
	if n, ok := e.(Node); ok {
		words = append(words, n.Type())
	}
	for _, f := range fieldsOf(nil, e) {
		for i := range f.count() {
			if child, s := f.element(i); child != nil {
				branches = append(branches, branch{visible(Path{s}.String()[1:]), child})
			}
		}
		if word := summary(f); word != "" {
			words = append(words, word)
		}
	}
	if len(words) > 0 && depth > 0 {
		b.WriteString(": ")
	}
	b.WriteString(strings.Join(words, " ") + "\n")
	for i, br := range branches {
		fork, rail := "├─ ", "│  "
		if i == len(branches)-1 {
			fork, rail = "└─ ", "   "
		}
		if depth >= maxIndent {
			fork, rail = fmt.Sprintf("(level %d) ", depth+2), ""
		}
		b.WriteString(prefix + fork + br.label)
		outline(b, br.to, prefix+rail, depth+1)
	}
}

// summary shows a field that holds plain data.
func summary(f field) string {
	if f.absent() {
		return ""
	}
	switch at := f.at.(type) {
	case *value.Value:
		return visible(at.String())
	case *octets:
		return visible(strconv.Quote(string(*at)))
	case *bool:
		return fmt.Sprintf("%s=%t", f.name, *at)
	}
	switch texts, isList := f.texts(nil); {
	case isList:
		return "(" + visible(strings.Join(texts, ", ")) + ")"
	case texts == nil:
		return ""
	case f.rule&optional != 0 && f.rule&planName == 0:
		return f.name + "=" + visible(strconv.Quote(texts[0]))
	default:
		return visible(texts[0])
	}
}

// visible cuts text to fit a line, and escapes what a terminal would act on.
func visible(text string) string {
	const most = 100
	var b strings.Builder
	count := 0
	for _, r := range text {
		if count++; count > most {
			return b.String() + "…"
		}
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}
