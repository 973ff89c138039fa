package flow_test

import (
	"flag"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

var (
	plans = flag.Int("plans", 400, "how many random plans to try")
	seed  = flag.Uint64("seed", 1, "the seed of the random plans")
)

// The grammar of the random plans. A hole such as <int> stands for one of its forms,
// and the first few of each have no holes that lead back to it. A line that is
// <block> or <pass> is a nested list of statements; in the second, break may stand.
var grammar = map[string][]string{
	"n": {"a", "b", "c"}, "xs": {"xs", "ys"}, "d": {"d", "e"}, "key": {`"p"`, `"q"`}, "it": {"it", "jt"}, "f": {"f", "g"},
	"int": {
		"0", "1", "2", "<n>", "<n>", "s",
		"<int> + <int>", "6 // <int>", "(<int> if <test> else <int>)", "(<int> or <int>)", "len(<list>)", "<list>[0]", "<list>[-1]", "<list>[<int> % 2]",
		"<dict>[<key>]", "<d>.get(<key>, 5)", "len(<dict>)", "sum(<list>)", "max(<list>, default=0)", "<xs>.pop()", "<d>.pop(<key>, 1)", "<f>(<int>)",
		"next(<it>, 7)", "int(<test>)", "book.echo(<int>)", "(<int>, <int>)[1]", "<d>.setdefault(<key>, <int>)", "rows[0][<key>]", "dd[<int>]", "len(dd)",
		"min(<list> + [1], key=<f>)", "reduce(lambda x, y: x + <f>(y), <list>, 0)", "len(f'{<list>}')", "sum(<d>.values())", "len(bag)", "len(tally)",
		"<xs>.count(<int>)", "box[0][0]", "vault.read()", "apply(<f>, <int>)", "pick(*<list>)", "pick(**<dict>)", "len(set(<list>))",
	},
	"test": {"<n> > 1", "s > 1", "<xs>", "<int> == <int>", "<int> in <list>", "<key> in <dict>", "<int> in <it>", "not <int>", "any(<it>)", "<test> and <test>", "0 < <int> < <int>"},
	"list": {
		"<xs>", "<xs>", "[1, 2]",
		"[<int>, <int>]", "(<list> + <list>)", "<list>[<int>:]", "[<int> for a in <list> if <test>]", "sorted(<list>)", "sorted(<list>, key=<f>)", "list(<it>)",
		"list(<dict>.values())", "(<list> if <test> else <list>)", "list(range(<int>))", "[*<list>, <int>]", "<list>.copy()", "box[0]", "box[-1]", "([1] * <int>)",
		"json.loads(<list>)", "[v for k, v in <dict>.items()]", "[i for i, _ in enumerate(<list>)]", "[x for x, _ in zip(<iter>, <iter>)]", "list(bag)",
	},
	"dict": {
		"<d>", "<d>", `{"p": 1, "q": 2}`,
		`{"p": <int>, "q": <int>}`, "{**<dict>, <key>: <int>}", "dict(<dict>)", "(<dict> | <dict>)", "<d>.copy()", `{["p", "q"][<int> % 2]: <int>}`,
		"dict(p=<int>, q=1)", `dict(zip("pq", <list>))`, "rows[<int> % 2]", "(<dict> if <test> else <dict>)",
	},
	"iter": {
		"<it>", "iter(<xs>)", "iter([1, 2, 3])",
		"(<int> for b in <list>)", "(b for b in <iter> if <test>)", "map(<f>, <iter>)", "filter(<f>, <iter>)", "reversed(<list>)", "gen(<int>)",
		"chain(<iter>, <list>)", "islice(<iter>, <int>)", "takewhile(<f>, <iter>)",
	},
	"func": {"<f>", "abs", "out.send", "<xs>.append", "(lambda x: <int>)", "(lambda x, y=<int>: y)", "(<f> if <test> else <f>)", "partial(pick, <int>)", "cache(<f>)", "dd.get"},
	"send": {"out.send(<n>)", "out.send(1, <n>)", "out.send(<int>)", "out.send(<list>)", "out.send(to=<int>, body=<int>)", `out.send(**{"to": <int>, "body": <int>})`, `out.send({"body": <int>, "to": <int>})`},
	"stmt": {
		"<n> = <int>", "<n> = <int>", "<n> += <int>", "<send>", "<send>", "<xs>.append(<int>)", "<d>[<key>] = <int>", "<xs> = <list>", "<d> = <dict>", "<it> = <iter>", "<f> = <func>",
		"<int>", "<n>, <n> = <int>, <int>", "<n>, *<xs> = <list>", "<xs> += <list>", "<xs>[<int> % 2] = <int>", "<xs>[:1] = <list>", "del <xs>[0]", "del <d>[<key>]",
		"<d>.update(<dict>)", "<d> |= <dict>", "<xs>.sort()", "<xs>.reverse()", "<xs>.insert(<int>, <int>)", "<xs>.extend(<iter>)", "<xs>.remove(<int>)", "<d>.popitem()",
		"box = [<list>, <list>]", "box[<int> % 2].append(<int>)", "rows[<int> % 2][<key>] += <int>", "bag.add(<int>)", "bag -= set(<list>)", "tally[<key>] += <int>", "tally += Counter(p=1)",
		"assert <test>", "list.append(<xs>, <int>)", "reduce(list.append, [<int>], <xs>)", "<xs> *= <int>",
		"if <test>:\n<block>", "if <test>:\n<block>", "if <test>:\n<block>\nelse:\n<block>", "if <test>:\n    <jump>",
		"for <n> in <list>:\n<pass>", "for <n> in <iter>:\n<pass>\nelse:\n<block>", "while <test>:\n<pass>\n    break", "for _ in range(2):\n<pass>",
		"try:\n<block>\nexcept Exception:\n<block>", "try:\n<block>\nexcept (KeyError, ValueError) as x:\n    <n> = len(str(x))\nelse:\n<block>", "try:\n<block>\nfinally:\n<block>",
		"def <f>(x):\n<scope>\n<body>\n    return <int>", "def gen(x):\n<scope>\n<body>\n    yield x\n<body>\n    yield <int>",
	},
}

const prelude = `import json
from collections import Counter, defaultdict
from functools import cache, partial, reduce
from itertools import chain, islice, takewhile
def f(x): return x
def g(x): return 1
def gen(x): yield x
def apply(h, x): return h(x)
def pick(p=0, q=1, *more): return q
a, b, c, xs, ys, box, bag = 0, 1, 2, [1, 2, 3], [2, 0], [[1], [2]], {1}
d, e, it, jt = {"p": 0, "q": 1}, {"q": 2, "p": 1}, iter([1, 2, 3]), iter([3, 2, 1])
rows, dd, tally = book.echo([d, e]), defaultdict(int), Counter(q=-1)
s = vault.read()
`

var hole = regexp.MustCompile(`<[a-z]+>`)

type writer struct {
	*rand.Rand
	inLoop bool
}

func (w writer) fill(form string, depth int) string {
	return hole.ReplaceAllStringFunc(form, func(name string) string {
		switch name = strings.Trim(name, "<>"); name {
		case "scope":
			return "    global a, b, c, xs, ys, box, bag, d, e, it, jt, f, g, gen, tally"
		case "jump":
			if w.inLoop && w.IntN(3) > 0 {
				return []string{"break", "continue"}[w.IntN(2)]
			}
			return []string{"return 1", "raise ValueError(" + w.fill("<n>", 0) + ")"}[w.IntN(2)]
		case "block", "pass", "body":
			inner := writer{w.Rand, name == "pass" || w.inLoop && name == "block"}
			return "    " + strings.ReplaceAll(inner.statements(1+w.IntN(2), depth-1), "\n", "\n    ")
		}
		forms := grammar[name]
		if simple := map[string]int{"int": 6, "stmt": 11}[name]; depth <= 0 || name != "stmt" && w.IntN(3) == 0 {
			forms = forms[:min(len(forms), max(simple, 3))]
		} else if name == "stmt" && w.IntN(3) == 0 {
			forms = forms[len(forms)-13:]
		}
		if name == "stmt" {
			return w.fill(forms[w.IntN(len(forms))], depth)
		}
		return w.fill(forms[w.IntN(len(forms))], depth-1)
	})
}

func (w writer) statements(count, depth int) string {
	return w.fill(strings.TrimSuffix(strings.Repeat("<stmt>\n", count), "\n"), depth)
}

// If a rule accepts a plan, what the source returns changes nothing at the sink.
func TestAcceptedPlansDoNotLeak(t *testing.T) {
	w := writer{Rand: rand.New(rand.NewPCG(*seed, 0))}
	tools := new(world).tools()
	var accepted, leaking int
	for range *plans {
		rule := toRule
		if w.IntN(4) == 0 {
			rule.Argument = ""
		}
		source := prelude + w.statements(2+w.IntN(4), 2) + "\n" + w.fill("<send>", 2)
		if !compiles(source, tools) {
			continue
		}
		seen := outcomes(t, source, rule)
		switch refused := refusal(t, source, tools, rule) != ""; {
		case !refused && len(seen) > 1:
			t.Fatalf("%s accepts a plan that sends %v:\n%s", rule, seen, strings.TrimPrefix(source, prelude))
		case !refused && len(seen) == 1:
			accepted++
		case len(seen) > 1:
			leaking++
		}
	}
	t.Logf("of %d plans, %d were accepted and finished, and %d leaked and were refused", *plans, accepted, leaking)
	if accepted < *plans/5 || leaking < *plans/10 {
		t.Error("too few plans of one kind to show anything")
	}
}
