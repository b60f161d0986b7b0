// A goroutine is leaked
package goroutineleak

import "sync"

func Run() {
	var started sync.WaitGroup
	started.Add(1)
	result := make(chan int) // fixed: result := make(chan int, 1)
	go func() {
		started.Done()
		result <- 42
	}()
	started.Wait()
}
