// Pairmutants measures how often refleak test and refleak vet name the right line when a
// project's Put or free is doubled, or its free is removed. It finds those calls, and the line
// that allocated what is freed, from the source alone.
//
//	go run ./tools/pairmutants -dir COPY_OF_MODULE PACKAGE...
//
// It edits the files in -dir while it runs, so give it a copy.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/refleak/refleak/bench/internal/mutant"
)

var project mutant.Project

var (
	count = flag.Int("n", 100, "the `number` of mutants")
	seed  = flag.Uint64("seed", 1, "the `seed` of the draw")
)

func main() {
	log.SetFlags(0)
	project.RegisterFlags()
	flag.Parse()
	if project.Dir == "" || flag.NArg() == 0 {
		log.Fatal("usage: pairmutants -dir MODULE [flags] PACKAGE...")
	}
	if err := measure(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func measure(patterns []string) error {
	releases, module, err := findReleases(project.Dir, patterns)
	if err != nil {
		return err
	}
	if project.Work, err = os.MkdirTemp("", "mutants-"); err != nil {
		return err
	}
	defer os.RemoveAll(project.Work)
	var statements []mutant.Statement
	for _, r := range releases {
		statements = append(statements, r.Statement)
	}
	if err := project.WriteOverlay(module, statements); err != nil {
		return err
	}
	testedBy, err := project.Survey(patterns)
	if err != nil {
		return err
	}
	for i, r := range releases {
		r.testedBy = testedBy[i]
	}

	faults := faultsOf(releases)
	fmt.Printf("%d releases allow %d faults\n", len(releases), len(faults))
	rand.New(rand.NewPCG(*seed, 0)).Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	faults = faults[:min(*count, len(faults))]
	reached := slices.DeleteFunc(slices.Clone(faults), func(f *fault) bool { return len(f.testedBy) == 0 })
	if err := score("test", reached, testFindings); err != nil {
		return err
	}
	return score("vet", faults, func([]*fault) ([]place, error) { return vetFindings(patterns) })
}

// score prints, for each fault and then for each kind, whether the command has found it.
func score(command string, faults []*fault, run finder) error {
	found, err := try(faults, run)
	if err != nil {
		return err
	}
	hits, totals := map[kind]int{}, map[kind]int{}
	for _, f := range faults {
		outcome := "MISS"
		if totals[f.kind]++; found[f] {
			outcome = "found"
			hits[f.kind]++
		}
		fmt.Printf("%-4s %-5s %s at %s\n", command, outcome, f.kind, f.place)
	}
	for _, k := range []kind{putDoubled, freeDoubled, freeRemoved} {
		if totals[k] > 0 {
			fmt.Printf("total %s, %s: %d of %d\n", command, k, hits[k], totals[k])
		}
	}
	return nil
}
