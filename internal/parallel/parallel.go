// Package parallel spreads work over all cores.
package parallel

import (
	"cmp"
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// busy is the key under which a context says that Map leaves no second core for each of its values.
type busy struct{}

// HasSpareCore reports whether work under ctx would gain from a second goroutine.
func HasSpareCore(ctx context.Context) bool {
	return runtime.GOMAXPROCS(0) > 1 && ctx.Value(busy{}) == nil
}

// Map makes n values, and stops at the first error.
func Map[T any](ctx context.Context, n int, produce func(ctx context.Context, i int) (T, error)) ([]T, error) {
	values := make([]T, n)
	group, groupCtx := errgroup.WithContext(ctx)
	cores := runtime.GOMAXPROCS(0)
	group.SetLimit(cores)
	if 2*n > cores {
		groupCtx = context.WithValue(groupCtx, busy{}, true)
	}
	for i := 0; i < n && groupCtx.Err() == nil; i++ {
		group.Go(func() (err error) {
			values[i], err = produce(groupCtx, i)
			return err
		})
	}
	return values, cmp.Or(group.Wait(), ctx.Err())
}
