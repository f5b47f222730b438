package tool

import (
	"context"
	"io"
)

type watcherKey struct{}

// WatchOutput returns a context with which a call of vsh's bash also writes its output to w, as it
// comes and already redacted. The writes may come from several goroutines, one at a time.
func WatchOutput(ctx context.Context, w io.Writer) context.Context {
	return context.WithValue(ctx, watcherKey{}, w)
}

func withWatcher(ctx context.Context, w io.Writer) io.Writer {
	if watcher, ok := ctx.Value(watcherKey{}).(io.Writer); ok {
		return io.MultiWriter(w, watcher)
	}
	return w
}
