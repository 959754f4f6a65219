package server

import (
	"runtime/debug"
	"sync"
)

// tightGCPercent is how far the heap may grow past what is in use while several large
// requests are held. Go's 100 would double what they take. One alone is spared it, since
// it slows indexing by a third.
const tightGCPercent = 33

// collector is the process's garbage collector.
var collector struct {
	sync.Mutex
	large int // how many large requests are held
	usual int // its percentage without them
}

// countLarge says that the process holds one large request more, or one fewer.
func countLarge(change int) {
	collector.Lock()
	defer collector.Unlock()
	collector.large += change
	switch {
	case collector.large == 1 && change < 0:
		debug.SetGCPercent(collector.usual)
	case collector.large == 2 && change > 0:
		if collector.usual = debug.SetGCPercent(tightGCPercent); collector.usual < tightGCPercent {
			debug.SetGCPercent(collector.usual) // GOGC is lower, or off
		}
	}
}
