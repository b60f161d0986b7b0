// Tracking times references beside their peers. It prints different rows with
// and without -tags refleak.
package main

import (
	"flag"
	"regexp"
)

type benchmark struct {
	name string
	run  func(name string)
}

func main() {
	only := flag.String("run", "", "time only the cases that match this regular `expression`")
	flag.Parse()
	pattern := regexp.MustCompile(*only)
	for _, b := range benchmarks {
		if pattern.MatchString(b.name) {
			b.run(b.name)
		}
	}
}
