// Package plannertest gives tests a model that answers from a script. It shows what
// your code does with a reply, and says nothing of what a real model would reply.
package plannertest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/treelang/treelang/planner"
)

// A Model is a [planner.Model] that gives its script's entries in order, and fails
// when they run out. The zero Model has an empty script.
type Model struct {
	mu       sync.Mutex
	script   []entry
	requests []planner.Request
}

type entry struct {
	reply planner.Reply
	err   error
}

// New returns a model that replies with the texts. Each counts as a call of no tokens.
func New(texts ...string) *Model {
	m := &Model{}
	for _, text := range texts {
		m.Reply(text)
	}
	return m
}

// Reply adds a reply of plain text to the script, and returns m.
func (m *Model) Reply(text string) *Model {
	return m.Then(planner.Reply{Message: planner.Message{Role: planner.Assistant, Text: text}, Usage: planner.Usage{Calls: 1}}, nil)
}

// Then adds any outcome to the script, and returns m.
func (m *Model) Then(reply planner.Reply, err error) *Model {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = append(m.script, entry{reply, err})
	return m
}

// Complete gives the next entry. It streams the text a word at a time.
func (m *Model) Complete(ctx context.Context, req planner.Request) (planner.Reply, error) {
	if err := ctx.Err(); err != nil {
		return planner.Reply{}, err
	}
	next := m.next(req)
	if req.Stream != nil && next.reply.Text != "" {
		for word := range strings.SplitAfterSeq(next.reply.Text, " ") {
			req.Stream(word)
		}
	}
	return next.reply, next.err
}

func (m *Model) next(req planner.Request) entry {
	m.mu.Lock()
	defer m.mu.Unlock()
	req.Messages = slices.Clone(req.Messages)
	if m.requests = append(m.requests, req); len(m.requests) > len(m.script) {
		return entry{err: &planner.ModelError{Message: fmt.Sprintf("request %d came, and the script has %d entries", len(m.requests), len(m.script))}}
	}
	return m.script[len(m.requests)-1]
}

// Requests returns what the model has been sent, in order.
func (m *Model) Requests() []planner.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}
