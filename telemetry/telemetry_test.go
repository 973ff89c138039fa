package telemetry_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/telemetry"
	"github.com/treelang/treelang/tool"
)

// observeFailure runs one call that succeeds, and one that fails twice.
func observeFailure(t *testing.T, content bool) (spans tracetest.SpanStubs, logged string) {
	tools := tool.NewSet(tool.Func("look_up", "", lookUp, tool.WithEffects(tool.Idempotent), tool.OnServer("db")))
	program, err := treelang.Compile("db.look_up('secret-key')\ndb.look_up('secret-miss')", treelang.Options{Tools: tools})
	if err != nil {
		t.Fatal(err)
	}
	exporter := tracetest.NewInMemoryExporter()
	var text strings.Builder
	ctx, observer := telemetry.Start(t.Context(), telemetry.Options{
		Logger:         slog.New(slog.NewJSONHandler(&text, &slog.HandlerOptions{Level: slog.LevelDebug})),
		TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSyncer(exporter)),
		Name:           "nightly", RunID: "r1", Content: content,
	})
	observer.End(program.Run(ctx, treelang.RunOptions{Observe: observer.Observe, Retry: treelang.Retry{MaxAttempts: 2, Delay: time.Nanosecond}}))
	return exporter.GetSpans(), text.String()
}

func TestSpans(t *testing.T) {
	spans, _ := observeFailure(t, false)
	var got []string
	root := spans[len(spans)-1]
	for _, span := range spans {
		attrs := attribute.NewSet(span.Attributes...)
		line := []string{span.Name}
		for _, key := range []attribute.Key{"gen_ai.operation.name", "gen_ai.workflow.name", "gen_ai.tool.name", "gen_ai.tool.call.id", "treelang.call.attempt", "treelang.run.id", "error.type"} {
			if v, ok := attrs.Value(key); ok {
				line = append(line, fmt.Sprint(v.AsInterface()))
			}
		}
		got = append(got, strings.Join(line, ", "))
		if attrs.HasValue("error.type") != (span.Status.Code == codes.Error) {
			t.Errorf("%s has the status %v", span.Name, span.Status)
		}
		if span.Name != root.Name && !span.Parent.Equal(root.SpanContext) {
			t.Errorf("%s is not below the run", span.Name)
		}
	}
	want := []string{
		"execute_tool db.look_up, execute_tool, db.look_up, 1, 1",
		"execute_tool db.look_up, execute_tool, db.look_up, 2, 1, tool_error",
		"execute_tool db.look_up, execute_tool, db.look_up, 2, 2, tool_error",
		"invoke_workflow nightly, invoke_workflow, nightly, r1, tool_error",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the spans are\n%s", strings.Join(got, "\n"))
	}
}

func TestContentIsLeftOutUnlessAsked(t *testing.T) {
	for _, content := range []bool{false, true} {
		spans, logged := observeFailure(t, content)
		var traced string
		for _, span := range spans {
			attrs := attribute.NewSet(span.Attributes...)
			traced += fmt.Sprint(attrs.Encoded(attribute.DefaultEncoder()), span.Status, span.Events)
		}
		for _, secret := range []string{"secret-key", "secret-answer", "secret-reason"} {
			if strings.Contains(traced, secret) != content || strings.Contains(logged, secret) != content {
				t.Errorf("with Content %v, %s is in the wrong place:\n%s\n%s", content, secret, traced, logged)
			}
		}
	}
}
