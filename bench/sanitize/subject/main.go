//go:build linux

// Subject does each workload in a process of its own, and prints its name, its CPU time in milliseconds and its peak memory in MiB.
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"slices"
	"syscall"
)

func main() {
	if len(os.Args) > 1 {
		workloads[os.Args[1]]()
		return
	}
	for _, name := range slices.Sorted(maps.Keys(workloads)) {
		cmd := exec.Command(os.Args[0], name)
		cmd.Stderr = os.Stderr
		check(cmd.Run())
		state := cmd.ProcessState
		fmt.Println(name, (state.UserTime() + state.SystemTime()).Milliseconds(), float64(state.SysUsage().(*syscall.Rusage).Maxrss)/1024)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
