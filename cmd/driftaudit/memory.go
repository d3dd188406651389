package main

import (
	"math"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// memoryTarget keeps the whole process under 512 MiB, since the program's own code takes about 35.
	memoryTarget = 450 << 20
	// With a limit above memoryCeiling, the process is over 512 MiB.
	memoryCeiling = 480 << 20
)

// paceCollector saves CPU by collecting garbage seldom while the program is below memoryTarget.
// An audit that cannot fit gets Go's default pace, because a limit would make it collect without pause.
func paceCollector() {
	debug.SetGCPercent(300)
	for limit := int64(0); limit <= memoryCeiling; time.Sleep(50 * time.Millisecond) {
		if needed := max(memoryTarget, memoryNeeded()); needed != limit {
			limit = needed
			debug.SetMemoryLimit(limit) // this stops the world, so it is called only for a change
		}
	}
	debug.SetGCPercent(100)
	debug.SetMemoryLimit(math.MaxInt64)
}

// memoryNeeded is the lowest limit that leaves the collector a fifth of the live heap to work in.
func memoryNeeded() int64 {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	live, overhead := samples[0].Value.Uint64(), samples[1].Value.Uint64()
	for _, heap := range samples[2:] { // what remains is stacks, fragments and the runtime's own tables
		overhead -= heap.Value.Uint64()
	}
	return int64(live + live/5 + overhead) //nolint:gosec // No machine has that much memory.
}
