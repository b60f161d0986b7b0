// Package area starts the parts of bench/ that run the refleak command.
package area

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// Main parses the flags, and calls run with an empty folder and the command. It is for a program that is started in bench/.
func Main(run func(work, refleak string) error) {
	log.SetFlags(0)
	refleak := flag.String("refleak", "", "use the command at this absolute `path`, and not a build of the checkout")
	flag.Parse()
	if err := inWorkFolder(*refleak, run); err != nil {
		log.Fatal(err)
	}
}

func inWorkFolder(refleak string, run func(work, refleak string) error) error {
	work, err := os.MkdirTemp("", "refleak-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if refleak == "" {
		refleak = filepath.Join(work, "refleak")
		if out, err := exec.Command("go", "build", "-C", "..", "-o", refleak, "./cmd/refleak").CombinedOutput(); err != nil {
			return fmt.Errorf("%s%w", out, err)
		}
	}
	return run(work, refleak)
}
