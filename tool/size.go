package tool

import (
	"context"
	"errors"
)

// ErrTooLarge marks a result that was refused because it is larger than
// [MaxResult] allows. A Handler wraps it in its error. The tool did answer, so the
// call is not in doubt; a run reports it as its memory limit.
var ErrTooLarge = errors.New("the result is too large")

type maxResultKey struct{}

// WithMaxResult returns a context that tells a [Handler] to give up on a result of
// more than that many bytes, before holding all of it. A run sets it from its
// memory limit.
func WithMaxResult(ctx context.Context, bytes int64) context.Context {
	return context.WithValue(ctx, maxResultKey{}, bytes)
}

// MaxResult returns the size set by [WithMaxResult], or zero if there is none.
func MaxResult(ctx context.Context) int64 {
	bytes, _ := ctx.Value(maxResultKey{}).(int64)
	return max(bytes, 0)
}
