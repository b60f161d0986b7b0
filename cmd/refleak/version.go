package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

func runVersion(args []string) (int, error) {
	flags := newFlags("version", "", `
Version prints this command's. A program that imports refleak should require the same one.`)
	if err := parseFlags(flags, args); err != nil {
		return 0, err
	}
	var version string
	if info, ok := debug.ReadBuildInfo(); ok {
		version = info.Main.Version
	}
	fmt.Println("refleak", cmp.Or(version, "(devel)"), runtime.Version())
	return exitClean, nil
}
