// A data race
package datarace

import "sync"

var hits int

func Run() {
	var workers sync.WaitGroup
	workers.Go(func() { hits++ })
	// fixed: workers.Wait()
	hits++
	workers.Wait()
}
