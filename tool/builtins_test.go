package tool_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/treelang/treelang/tool"
	"github.com/treelang/treelang/value"
)

func callBuiltin(ctx context.Context, t *testing.T, name, args string) (value.Value, error) {
	t.Helper()
	builtin, err := tool.Builtins().Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	var named tool.Args
	for i, v := range parse(t, args).Items() {
		named = append(named, value.Field{Name: builtin.Params()[i].Name, Value: v})
	}
	return builtin.Call(ctx, named)
}

func TestArithmeticIsPythons(t *testing.T) {
	huge := "1" + strings.Repeat("0", 400)
	for _, c := range [][3]string{
		{"add", "[1, 2]", "3"},
		{"add", "[1, 2.0]", "3.0"},
		{"add", "[9223372036854775807, 1]", "9223372036854775808"},
		{"subtract", "[-9223372036854775808, 1]", "-9223372036854775809"},
		{"multiply", "[4294967296, 4294967296]", "18446744073709551616"},
		{"multiply", "[1e308, 10]", "a number is outside the range of a float"},
		{"add", "[" + huge + ", 0.5]", "a number is outside the range of a float"},
		{"divide", "[6, 3]", "2.0"},
		{"divide", "[" + huge + "0, " + huge + "]", "10.0"},
		{"divide", "[1, 0.0]", "division by zero"},
		{"power", "[2, 70]", "1180591620717411303424"},
		{"power", "[2, -1]", "0.5"},
		{"power", "[-1, " + huge + "]", "1"},
		{"power", "[0, -1]", "division by zero"},
		{"power", "[-8, 0.5]", "the result is not a real number"},
		{"power", "[2, 1000000000000]", "the result has more than the limit of 100000 digits"},
		{"square", "[-3]", "9"},
		{"sqrt", "[16]", "4.0"},
		{"equal", "[1, 1.0]", "true"},
		{"equal", "[9007199254740993, 9007199254740992.0]", "false"},
		{"less_than", "[1, 1]", "false"},
		{"less_than_or_equal", "[1, 1]", "true"},
		{"greater_than", "[2, 1.5]", "true"},
		{"greater_than_or_equal", "[1, 1.5]", "false"},
		{"add", `["1", 1]`, "an argument is not a number"},
	} {
		result, err := callBuiltin(t.Context(), t, c[0], c[1])
		got := result.String()
		if err != nil {
			got = err.Error()
		}
		if got != c[2] {
			t.Errorf("%s%.60s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestNowAndSleep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		if _, err := callBuiltin(t.Context(), t, "sleep", "[1.5]"); err != nil {
			t.Fatal(err)
		}
		now, _ := callBuiltin(t.Context(), t, "now", "[]")
		text, _ := now.AsString()
		if got, err := time.Parse(time.RFC3339, text); err != nil || got.Sub(start) != 1500*time.Millisecond || !strings.Contains(text, ".500000") {
			t.Errorf("now is %s, %v", text, err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := callBuiltin(ctx, t, "sleep", "[1e300]"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}
