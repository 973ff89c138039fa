package telemetry

import (
	"context"
	"log/slog"
	"time"

	"github.com/treelang/treelang"
)

type logger struct {
	*slog.Logger
	ctx     context.Context // holds the run's span, for handlers that correlate
	content bool
}

func startLog(ctx context.Context, opts Options) *logger {
	l := &logger{opts.Logger, ctx, opts.Content}
	if opts.RunID != "" {
		l.Logger = l.With("run", opts.RunID)
	}
	var attrs []slog.Attr
	if opts.Name != "" {
		attrs = append(attrs, slog.String("program", opts.Name))
	}
	l.LogAttrs(ctx, slog.LevelInfo, "run started", attrs...)
	return l
}

func (l *logger) observe(event treelang.Event, took time.Duration) {
	level, message := describe(event)
	if !l.Enabled(l.ctx, level) {
		return
	}
	call, outcome := event.Call, event.Outcome
	attrs := []slog.Attr{slog.Int("call", call.ID), slog.String("tool", call.Tool.ID()), slog.Bool("write", call.Tool.Effects.Writes())}
	if call.Line > 0 {
		attrs = append(attrs, slog.Int("line", call.Line))
	}
	if event.Attempt > 1 {
		attrs = append(attrs, slog.Int("attempt", event.Attempt))
	}
	if event.Kind == treelang.CallFinished {
		attrs = append(attrs, slog.Duration("duration", took))
	}
	if outcome.Err != nil {
		attrs = append(attrs, slog.String("error_type", callErrorType(outcome.Err)))
	}
	if l.content {
		attrs = append(attrs, slog.String("arguments", clip(call.Args.String())))
		switch {
		case outcome.Err != nil:
			attrs = append(attrs, slog.String("error", clip(outcome.Err.Error())))
		case event.Kind == treelang.CallFinished, event.Kind == treelang.CallReplayed:
			attrs = append(attrs, slog.String("result", clip(outcome.Value.String())))
		}
	}
	l.LogAttrs(l.ctx, level, message, attrs...)
}

func describe(event treelang.Event) (slog.Level, string) {
	switch {
	case event.Kind == treelang.CallStarted:
		return slog.LevelDebug, "call started"
	case event.Kind == treelang.CallReplayed:
		return slog.LevelDebug, "call replayed"
	case event.Kind == treelang.CallDropped:
		return slog.LevelDebug, "call dropped"
	case event.Outcome.Err != nil:
		return slog.LevelWarn, "call failed"
	}
	return slog.LevelInfo, "call finished"
}

func (l *logger) end(result treelang.Result, err error) {
	stats := result.Stats
	attrs := []slog.Attr{slog.Duration("duration", stats.Elapsed), slog.Int("calls", stats.Calls), slog.Int("replayed", stats.Replayed), slog.Int("unused", stats.Unused)}
	if err == nil {
		l.LogAttrs(l.ctx, slog.LevelInfo, "run finished", attrs...)
		return
	}
	attrs = append(attrs, slog.String("error_type", runErrorType(err)))
	if l.content {
		attrs = append(attrs, slog.String("error", clip(err.Error())))
	}
	l.LogAttrs(l.ctx, slog.LevelError, "run failed", attrs...)
}
