package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
)

// hasSignals is false where none ever comes, and Go would spin waiting for one.
const hasSignals = runtime.GOARCH != "wasm"

func untilSignal(ctx context.Context, signals ...os.Signal) (context.Context, context.CancelFunc) {
	if !hasSignals {
		return context.WithCancel(ctx)
	}
	return signal.NotifyContext(ctx, signals...)
}

// interruptible returns a context that Ctrl-C ends. A second Ctrl-C ends the program.
func interruptible() context.Context {
	if !hasSignals {
		return context.Background()
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() { // setting up signals starts a thread, which the script need not wait for
		interrupts := make(chan os.Signal, 1)
		signal.Notify(interrupts, os.Interrupt)
		<-interrupts
		signal.Stop(interrupts)
		cancel()
	}()
	return ctx
}
