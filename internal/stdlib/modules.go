package stdlib

import (
	"github.com/treelang/treelang/internal/rt"
)

// modules lists what a plan can import.
func modules() map[string]func() *rt.Module {
	return map[string]func() *rt.Module{}
}
