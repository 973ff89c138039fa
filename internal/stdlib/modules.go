package stdlib

import (
	"github.com/treelang/treelang/internal/rt"
	"github.com/treelang/treelang/internal/stdlib/asyncio"
	"github.com/treelang/treelang/internal/stdlib/collections"
	"github.com/treelang/treelang/internal/stdlib/datetime"
	"github.com/treelang/treelang/internal/stdlib/decimal"
	"github.com/treelang/treelang/internal/stdlib/functools"
	"github.com/treelang/treelang/internal/stdlib/itertools"
	"github.com/treelang/treelang/internal/stdlib/json"
	"github.com/treelang/treelang/internal/stdlib/math"
	"github.com/treelang/treelang/internal/stdlib/operator"
	"github.com/treelang/treelang/internal/stdlib/re"
	"github.com/treelang/treelang/internal/stdlib/statistics"
	"github.com/treelang/treelang/internal/stdlib/time"
	"github.com/treelang/treelang/internal/stdlib/typing"
)

// modules lists what a plan can import.
func modules() map[string]func() *rt.Module {
	return map[string]func() *rt.Module{
		"__future__":  typing.Future,
		"asyncio":     asyncio.Module,
		"collections": collections.Module,
		"datetime":    datetime.Module,
		"decimal":     decimal.Module,
		"functools":   functools.Module,
		"itertools":   itertools.Module,
		"json":        json.Module,
		"math":        math.Module,
		"operator":    operator.Module,
		"re":          re.Module,
		"statistics":  statistics.Module,
		"time":        time.Module,
		"typing":      typing.Module,
		"zoneinfo":    datetime.ZoneInfo,
	}
}
