package main

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// memoryTarget keeps the whole process under 512 MiB, since the program's own code takes about 45.
const memoryTarget = 450 << 20

// paceCollector saves CPU by collecting garbage seldom while the program is below memoryTarget.
// An audit that cannot fit raises the limit, because a fixed limit would make it collect without pause.
func paceCollector() {
	debug.SetGCPercent(300)
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	for limit := uint64(0); ; time.Sleep(50 * time.Millisecond) {
		metrics.Read(samples)
		live, overhead := samples[0].Value.Uint64(), samples[1].Value.Uint64()
		for _, heap := range samples[2:] { // what remains is stacks, fragments and the runtime's own tables
			overhead -= heap.Value.Uint64()
		}
		if needed := max(memoryTarget, live+headroom(live)+overhead); needed != limit {
			limit = needed
			debug.SetMemoryLimit(int64(limit)) //nolint:gosec // No machine has that much memory.
		}
	}
}

// headroom is tight while the audit may still fit memoryTarget. Far past it, a tight limit would only cost time.
func headroom(live uint64) uint64 { return max(live/5, live-min(live, memoryTarget)) }
