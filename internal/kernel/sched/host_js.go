package sched

import (
	"syscall/js"
	"time"
)

// There is one thread and no preemption, so this needs no lock.
var host struct {
	since   time.Time
	yields  int
	resumed chan struct{} // non-nil while JavaScript is owed a turn
}

// yieldToHost lets JavaScript's event loop turn now and then, which it does only once every goroutine waits.
func yieldToHost() {
	const slice, mostYields = 25 * time.Millisecond, 2000 // some edge runtimes stop the clock while code runs
	if host.resumed == nil {
		if host.yields++; host.yields < mostYields && time.Since(host.since) < slice {
			return
		}
		host.resumed = make(chan struct{})
		var resume js.Func
		resume = js.FuncOf(func(js.Value, []js.Value) any {
			resume.Release()
			close(host.resumed)
			host.since, host.yields, host.resumed = time.Now(), 0, nil
			return nil
		})
		if js.Global().Get("setImmediate").Truthy() {
			js.Global().Call("setImmediate", resume)
		} else {
			js.Global().Call("setTimeout", resume, 0)
		}
	}
	<-host.resumed
}
