// Command timers compares package timers with other timer libraries. Each row
// sets the wheel beside the peer that is fastest in that case.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"slices"
	"strings"
	"time"

	"github.com/refleak/refleak/bench/internal/table"
	"github.com/refleak/refleak/timers"
)

var (
	verbose = flag.Bool("v", false, "log every library's figure, and the ordered queue's")
	only    = flag.String("only", "", "run one `part`: operations, firing or lateness")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	for _, size := range []int{1_000, 1_000_000} {
		if wanted("operations") {
			compare(size, measureOperations)
		}
		if wanted("firing") {
			compare(size, measureFiring)
		}
	}
	if wanted("lateness") {
		compareLateness()
	}
}

func wanted(part string) bool { return *only == "" || *only == part }

// compare prints the wheel's rows, each with the best figure of any peer.
// measure returns the rows of each library, with its own figures in Row.Ours.
func compare(size int, measure func([]library, int) [][]table.Row) {
	libs := append([]library{wheel}, peers...)
	if *verbose {
		libs = append(libs, ordered)
	}
	all := measure(libs, size)
	for i := 0; *verbose && i < len(libs); i++ {
		for _, row := range all[i] {
			log.Printf("%d pending, %s: %s %.1f %s", size, row.Case, libs[i].name, row.Ours, row.Unit)
		}
	}
	rows := all[0]
	for p, peer := range peers {
		for i, theirs := range all[1+p] {
			if rows[i].Peer == "" || theirs.Ours < rows[i].Theirs {
				rows[i].Peer, rows[i].Theirs = peer.name, theirs.Ours
			}
		}
	}
	for _, row := range foldTwoGoroutines(rows) {
		row.Case = fmt.Sprintf("wheel, %d pending: %s", size, row.Case)
		row.Print()
	}
}

const twoGoroutines = ", two goroutines"

// foldTwoGoroutines keeps the worst of the rows for two goroutines, which all have one target.
func foldTwoGoroutines(rows []table.Row) []table.Row {
	first := slices.IndexFunc(rows, func(r table.Row) bool { return strings.HasSuffix(r.Case, twoGoroutines) })
	if first < 0 {
		return rows
	}
	worst := slices.MinFunc(rows[first:], func(a, b table.Row) int { return cmp.Compare(a.Theirs/a.Ours, b.Theirs/b.Ours) })
	worst.Case = "two goroutines, the worst case (" + strings.TrimSuffix(worst.Case, twoGoroutines) + ")"
	return append(rows[:first], worst)
}

func measureOperations(libs []library, size int) (all [][]table.Row) {
	for _, lib := range libs {
		all = append(all, operationRows(lib, size))
	}
	return all
}

func operationRows(lib library, size int) []table.Row {
	rows := []table.Row{{Case: "memory a timer", Unit: "B", Ours: bytesEach(lib, size), Target: "<= 64 B"}}
	var workloads []workload
	for _, op := range operations {
		workloads = append(workloads, workload{op, false}, workload{op, true})
	}
	for _, goroutines := range []int{1, 2} {
		for i, ns := range timeWorkloads(lib, size, goroutines, workloads) {
			row := table.Row{Case: workloads[i].name, Unit: "ns", Ours: ns, Target: workloads[i].target}
			if workloads[i].atRandom {
				row.Case += ", at random"
			}
			if goroutines == 2 {
				row.Case, row.Target = row.Case+twoGoroutines, ">= 1x"
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func measureFiring(libs []library, size int) (all [][]table.Row) {
	spread := max(time.Duration(size)*time.Microsecond, 20*time.Millisecond)
	together, apart := firingCPU(libs, size, 0), firingCPU(libs, size, spread)
	for i := range libs {
		all = append(all, []table.Row{
			{Case: "CPU per fired timer, due together", Unit: "ns", Ours: together[i], Target: ">= 2x"},
			{Case: "CPU per fired timer, due over " + spread.String(), Unit: "ns", Ours: apart[i], Target: ">= 2x"},
		})
	}
	return all
}

func compareLateness() {
	theirs := lateness(func(d time.Duration, f func()) { time.AfterFunc(d, f) })
	show := func(name string, m *timers.Manager) {
		ours := lateness(func(d time.Duration, f func()) { m.AfterFunc(d, f) })
		for _, percent := range []float64{50, 99} {
			table.Row{
				Case: fmt.Sprintf("%s: lateness at p%.0f", name, percent), Unit: "µs",
				Ours: quantile(ours, percent/100), Peer: stdlib.name, Theirs: quantile(theirs, percent/100),
			}.Print()
		}
	}
	show(ordered.name, timers.New())
	show(wheel.name, timers.New(timers.Wheel(tick)))
}
