// Allocates, encodes and grows stacks in goroutines, for as many milliseconds as its argument says.
package main

import (
	"encoding/json"
	"os"
	"sort"
	"strconv"
	"sync"
	"time"
)

var sink int

func mix(value int) int {
	return value*value%1000003 + value/7 // the hot line
}

//go:noinline
func compute() {
	total := 0
	for i := 0; i < 200000; i++ {
		total += mix(i)
	}
	sink = total
}

//go:noinline
func allocate(depth int) {
	if depth > 0 {
		allocate(depth - 1)
		return
	}
	table := map[string][]int{}
	for i := 0; i < 500; i++ {
		table[strconv.Itoa(i)] = sort.IntSlice{i, i + 1}
	}
	encoded, _ := json.Marshal(table)
	sink = len(encoded)
}

//go:noinline
func job(group *sync.WaitGroup) {
	compute()
	allocate(100)
	group.Done()
}

func main() {
	milliseconds, _ := strconv.Atoi(os.Args[1])
	for start := time.Now(); time.Since(start) < time.Duration(milliseconds)*time.Millisecond; {
		var group sync.WaitGroup
		group.Add(4)
		for i := 0; i < 4; i++ {
			go job(&group)
		}
		group.Wait()
	}
}
