package telemetry

import (
	"context"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/treelang/treelang"
	"github.com/treelang/treelang/tool"
)

// spans makes one invoke_workflow span for a run, and below it one execute_tool
// span for each attempt of a call.
type spans struct {
	ctx     context.Context
	tracer  trace.Tracer
	run     trace.Span
	open    map[*tool.Call]trace.Span
	content bool
}

func startSpans(ctx context.Context, opts Options) (context.Context, *spans) {
	tracer := opts.TracerProvider.Tracer("github.com/treelang/treelang", trace.WithSchemaURL(semconv.SchemaURL))
	attrs := []attribute.KeyValue{semconv.GenAIOperationNameInvokeWorkflow}
	if opts.Name != "" {
		attrs = append(attrs, semconv.GenAIWorkflowName(opts.Name))
	}
	if opts.RunID != "" {
		attrs = append(attrs, attribute.String("treelang.run.id", opts.RunID))
	}
	ctx, run := tracer.Start(ctx, strings.TrimSpace("invoke_workflow "+opts.Name), trace.WithAttributes(attrs...))
	return ctx, &spans{ctx, tracer, run, map[*tool.Call]trace.Span{}, opts.Content}
}

func (s *spans) observe(event treelang.Event) {
	if event.Kind == treelang.CallStarted {
		s.open[event.Call] = s.startCall(event)
		return
	}
	span, open := s.open[event.Call]
	if !open {
		return
	}
	delete(s.open, event.Call)
	switch outcome := event.Outcome; {
	case event.Kind == treelang.CallDropped:
		span.SetAttributes(attribute.Bool("treelang.call.dropped", true))
	case outcome.Err != nil:
		s.fail(span, callErrorType(outcome.Err), outcome.Err)
	case s.content && span.IsRecording():
		span.SetAttributes(semconv.GenAIToolCallResultKey.String(clip(outcome.Value.String())))
	}
	span.End(trace.WithTimestamp(event.Time))
}

func (s *spans) startCall(event treelang.Event) trace.Span {
	call := event.Call
	attrs := []attribute.KeyValue{
		semconv.GenAIOperationNameExecuteTool,
		semconv.GenAIToolName(call.Tool.ID()),
		semconv.GenAIToolType("function"),
		semconv.GenAIToolCallID(strconv.Itoa(call.ID)),
		attribute.Int("treelang.call.attempt", event.Attempt),
		attribute.Bool("treelang.call.write", call.Tool.Effects.Writes()),
		attribute.Bool("treelang.call.ahead", event.Ahead),
	}
	if call.Line > 0 {
		attrs = append(attrs, semconv.CodeLineNumber(call.Line))
	}
	_, span := s.tracer.Start(s.ctx, "execute_tool "+call.Tool.ID(), trace.WithTimestamp(event.Time), trace.WithAttributes(attrs...))
	if s.content && span.IsRecording() {
		span.SetAttributes(semconv.GenAIToolCallArgumentsKey.String(clip(call.Args.String())))
	}
	return span
}

func (s *spans) fail(span trace.Span, kind string, err error) {
	span.SetAttributes(semconv.ErrorTypeKey.String(kind))
	description := ""
	if s.content {
		description = clip(err.Error())
	}
	span.SetStatus(codes.Error, description)
}

func (s *spans) end(result treelang.Result, err error) {
	for _, span := range s.open { // calls that the run did not wait for
		s.fail(span, callErrorType(context.Canceled), context.Canceled)
		span.End()
	}
	s.run.SetAttributes(
		attribute.Int("treelang.run.calls", result.Stats.Calls),
		attribute.Int("treelang.run.replayed", result.Stats.Replayed),
		attribute.Int("treelang.run.unused", result.Stats.Unused),
	)
	if err != nil {
		s.fail(s.run, runErrorType(err), err)
	}
	s.run.End()
}
