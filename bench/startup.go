package main

import (
	"os/exec"
	"strings"
)

// startUp races two commands that print the same line.
func startUp(treelang, hello string) (work, []engine) {
	w := work{"start-up", `{"result": 2}`}
	command := func(name string, args ...string) map[string]func() func() any {
		return map[string]func() func() any{w.name: func() func() any {
			return func() any {
				cmd := exec.Command(name, args...)
				cmd.Stdin = strings.NewReader("1 + 1")
				return strings.TrimSpace(string(must(cmd.Output())))
			}
		}}
	}
	return w, []engine{
		{name: "`treelang run`", jobs: command(treelang, "run")},
		{name: "a Go program that prints", peer: true, jobs: command(hello)},
	}
}
