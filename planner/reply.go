package planner

import (
	"strings"

	"github.com/treelang/treelang/syntax"
)

const fence = "```"

// withoutReasoning drops the thoughts that local models put before their reply.
func withoutReasoning(text string) string {
	if rest, ok := strings.CutPrefix(strings.TrimSpace(text), "<think>"); ok {
		_, text, _ = strings.Cut(rest, "</think>")
	}
	return strings.TrimRight(strings.TrimLeft(text, "\r\n"), " \t\r\n")
}

// fencedBlocks returns the code blocks of Markdown, and whether the last is closed.
func fencedBlocks(text string) (blocks []string, closed bool) {
	start, offset := -1, 0
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), fence) && start < 0 {
			start = offset + len(line)
		} else if start >= 0 && strings.HasPrefix(strings.TrimSpace(line), fence) {
			blocks, start = append(blocks, strings.TrimRight(text[start:offset], " \t\r\n")), -1
		}
		offset += len(line)
	}
	return blocks, start < 0
}

// endsInsideFence reports whether a reply stops in a code block, which shows that it
// was cut, whatever the provider says. The parser would take the part that is there.
func endsInsideFence(text string) bool {
	_, closed := fencedBlocks(text)
	return !closed && !strings.HasSuffix(text, fence)
}

// programIn returns the block of a reply that the parser takes for the program, or
// the whole reply if there is no such block.
func programIn(reply string, parse func([]byte) (*syntax.Program, error)) string {
	blocks, _ := fencedBlocks(reply)
	if len(blocks) == 0 {
		return reply
	}
	if whole, _ := parse([]byte(reply)); whole != nil {
		for _, block := range blocks {
			if part, _ := parse([]byte(block)); part != nil && syntax.Equal(whole, part) {
				return block
			}
		}
	}
	return reply
}
