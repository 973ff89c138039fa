package planner

import (
	"strings"
	"unicode"

	"github.com/treelang/treelang/syntax"
)

const fence = "```"

// Local models put their thoughts between these, before their reply.
const thinkOpen, thinkClose = "<think>", "</think>"

// withoutReasoning drops the thoughts, which may hold drafts of the program. Some chat
// templates end the prompt with the opening tag, so that the reply has only the other.
func withoutReasoning(text string) string {
	thoughts, rest, closed := strings.Cut(text, thinkClose)
	endsLine := strings.HasPrefix(rest, "\n") || strings.HasPrefix(rest, "\r\n") || rest == "" || strings.HasSuffix(thoughts, "\n")
	_, outsideCode := fencedBlocks(thoughts)
	if strings.HasPrefix(strings.TrimSpace(text), thinkOpen) || closed && endsLine && outsideCode {
		text = rest
	}
	return strings.TrimRight(strings.TrimLeft(text, "\r\n"), " \t\r\n")
}

// afterReasoning returns a stream that passes on to stream what follows the thoughts.
func afterReasoning(stream func(string)) func(string) {
	if stream == nil {
		return nil
	}
	held, open := "", false
	return func(piece string) {
		if !open {
			held = strings.TrimLeftFunc(held+piece, unicode.IsSpace)
			if strings.HasPrefix(held, thinkOpen) {
				_, rest, closed := strings.Cut(held, thinkClose)
				if !closed {
					return
				}
				held = strings.TrimLeftFunc(rest, unicode.IsSpace)
			}
			piece, open = held, !strings.HasPrefix(thinkOpen, held)
		}
		if open {
			stream(piece)
		}
	}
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
