package timers_test

import (
	"fmt"
	"time"

	"github.com/refleak/refleak/timers"
)

func Example() {
	m := timers.New(timers.Wheel(time.Millisecond))
	defer m.Close()

	expired := make(chan string)
	idle := m.AfterFunc(time.Hour, func() { expired <- "idle for too long" })
	idle.Reset(5 * time.Millisecond)

	fmt.Println(<-expired)
	fmt.Println(idle.State())
	// Output:
	// idle for too long
	// fired
}

func ExampleManager_Poll() {
	m := timers.New(timers.Manual())
	beats := 0
	m.Every(time.Millisecond, func() {
		beats++
		fmt.Println("beat", beats)
		if beats == 3 {
			m.Close()
		}
	})
	for m.Pending() > 0 {
		m.Poll(-1)
	}
	// Output:
	// beat 1
	// beat 2
	// beat 3
}

func ExampleTimer_Err() {
	m := timers.New(timers.MaxPending(1))
	fmt.Println(m.AfterFunc(time.Hour, func() {}).Err())
	fmt.Println(m.AfterFunc(time.Hour, func() {}).Err())
	fmt.Println(len(m.Close()), "never fired")
	fmt.Println(m.AfterFunc(time.Hour, func() {}).Err())
	// Output:
	// <nil>
	// timers: too many pending timers
	// 1 never fired
	// timers: the manager is closed
}
