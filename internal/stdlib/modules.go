package stdlib

import (
	"github.com/treelang/treelang/internal/rt"
	"github.com/treelang/treelang/internal/stdlib/asyncio"
	"github.com/treelang/treelang/internal/stdlib/base64"
	"github.com/treelang/treelang/internal/stdlib/bisect"
	"github.com/treelang/treelang/internal/stdlib/calendar"
	"github.com/treelang/treelang/internal/stdlib/collections"
	"github.com/treelang/treelang/internal/stdlib/copying"
	"github.com/treelang/treelang/internal/stdlib/csv"
	"github.com/treelang/treelang/internal/stdlib/datetime"
	"github.com/treelang/treelang/internal/stdlib/decimal"
	"github.com/treelang/treelang/internal/stdlib/functools"
	"github.com/treelang/treelang/internal/stdlib/hashlib"
	"github.com/treelang/treelang/internal/stdlib/heapq"
	"github.com/treelang/treelang/internal/stdlib/html"
	"github.com/treelang/treelang/internal/stdlib/io"
	"github.com/treelang/treelang/internal/stdlib/itertools"
	"github.com/treelang/treelang/internal/stdlib/json"
	"github.com/treelang/treelang/internal/stdlib/math"
	"github.com/treelang/treelang/internal/stdlib/operator"
	"github.com/treelang/treelang/internal/stdlib/paths"
	"github.com/treelang/treelang/internal/stdlib/pprint"
	"github.com/treelang/treelang/internal/stdlib/re"
	"github.com/treelang/treelang/internal/stdlib/statistics"
	"github.com/treelang/treelang/internal/stdlib/system"
	"github.com/treelang/treelang/internal/stdlib/text"
	"github.com/treelang/treelang/internal/stdlib/time"
	"github.com/treelang/treelang/internal/stdlib/typing"
	"github.com/treelang/treelang/internal/stdlib/unicodedata"
	"github.com/treelang/treelang/internal/stdlib/urllib"
	"github.com/treelang/treelang/internal/stdlib/uuid"
)

// modules lists what a plan can import.
func modules() map[string]func() *rt.Module {
	return map[string]func() *rt.Module{
		"__future__":      typing.Future,
		"asyncio":         asyncio.Module,
		"base64":          base64.Module,
		"bisect":          bisect.Module,
		"calendar":        calendar.Module,
		"collections":     collections.Module,
		"collections.abc": typing.Abstract,
		"copy":            copying.Module,
		"csv":             csv.Module,
		"datetime":        datetime.Module,
		"decimal":         decimal.Module,
		"difflib":         text.Difflib,
		"fnmatch":         paths.Fnmatch,
		"functools":       functools.Module,
		"hashlib":         hashlib.Module,
		"heapq":           heapq.Module,
		"html":            html.Module,
		"io":              io.Module,
		"itertools":       itertools.Module,
		"json":            json.Module,
		"json.decoder":    json.Decoder,
		"logging":         system.Logging,
		"math":            math.Module,
		"operator":        operator.Module,
		"os":              paths.OS,
		"os.path":         paths.OSPath,
		"pathlib":         paths.Pathlib,
		"pprint":          pprint.Module,
		"re":              re.Module,
		"statistics":      statistics.Module,
		"string":          text.String,
		"sys":             system.Sys,
		"textwrap":        text.Wrap,
		"time":            time.Module,
		"typing":          typing.Module,
		"unicodedata":     unicodedata.Module,
		"urllib":          urllib.Module,
		"urllib.parse":    urllib.Parse,
		"uuid":            uuid.Module,
		"zoneinfo":        datetime.ZoneInfo,
	}
}
