// Table runs the named areas of bench/, one after another, and prints their
// rows as one table. Run it in bench/.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"text/tabwriter"
)

func main() {
	log.SetFlags(0)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "case\tours\tpeer\tpeer's\tratio\ttarget")
	failed := false
	for _, area := range os.Args[1:] {
		runs := [][]string{{"-tags=", "./" + area}}
		if area == "tracking" {
			runs = append(runs, []string{"-tags=refleak", "./tracking"},
				[]string{"-tags=refleak,purego", "./tracking", "-run=^Get.Put, 10 deep"})
		}
		for _, args := range runs {
			log.Println("timing", args)
			cmd := exec.Command("go", append([]string{"run"}, args...)...)
			cmd.Stdout, cmd.Stderr = table, os.Stderr
			if err := cmd.Run(); err != nil {
				log.Printf("%s: %v", area, err)
				failed = true
			}
		}
	}
	if err := table.Flush(); err != nil || failed {
		log.Fatalln("the table is incomplete", err)
	}
	fmt.Printf("\n%s, %s/%s, %d cores. The ratio is the peer's cost over ours.\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
}
