package telemetry_test

import (
	"context"
	"errors"
	"log"
	"log/slog"
	"os"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/telemetry"
	"github.com/treelang/treelang/tool"
)

type query struct {
	Key string `json:"key"`
}

func lookUp(_ context.Context, in query) (string, error) {
	if in.Key == "secret-miss" {
		return "", errors.New("secret-reason")
	}
	return "secret-answer", nil
}

func Example() {
	tools := tool.NewSet(tool.Func("look_up", "Looks a key up.", lookUp, tool.WithEffects(tool.ReadOnly)))
	program, err := treelang.Compile(`look_up("colour")`, treelang.Options{Tools: tools})
	if err != nil {
		log.Fatal(err)
	}
	logger := slog.New(slog.NewTextHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: withoutTimes}))

	// For spans, add TracerProvider: otel.GetTracerProvider().
	ctx, observer := telemetry.Start(context.Background(), telemetry.Options{Logger: logger, Name: "demo"})
	observer.End(program.Run(ctx, treelang.RunOptions{Observe: observer.Observe}))
	// Output:
	// level=INFO msg="run started" program=demo
	// level=INFO msg="call finished" call=1 tool=look_up write=false line=1
	// level=INFO msg="run finished" calls=1 replayed=0 unused=0
}

func withoutTimes(_ []string, a slog.Attr) slog.Attr {
	if a.Key == slog.TimeKey || a.Key == "duration" {
		return slog.Attr{}
	}
	return a
}
