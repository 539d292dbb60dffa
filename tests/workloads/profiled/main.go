// Writes Go's own CPU and heap profiles of itself.
package main

import (
	"encoding/json"
	"os"
	"runtime"
	"runtime/pprof"
	"time"
)

func main() {
	cpu, _ := os.Create("cpu.pprof")
	pprof.StartCPUProfile(cpu)
	for start := time.Now(); time.Since(start) < 500*time.Millisecond; {
		json.Marshal(map[string][]int{"numbers": make([]int, 1000)})
	}
	pprof.StopCPUProfile()
	runtime.GC()
	heap, _ := os.Create("heap.pprof")
	pprof.WriteHeapProfile(heap)
}
