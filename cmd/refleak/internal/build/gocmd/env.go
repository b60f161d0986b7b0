package gocmd

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// Env has the go command's settings by name: those that refleak reads, and all
// that change what a package of pure Go is compiled to.
type Env map[string]string

// envNames leaves out what go env is slow to find, such as GOGCCFLAGS.
var envNames = strings.Fields(`GOCACHE GOEXE GOFLAGS GOROOT GOVERSION CGO_ENABLED GOARCH GOEXPERIMENT GOFIPS140 GOOS
	GO386 GOAMD64 GOARM GOARM64 GOMIPS GOMIPS64 GOPPC64 GORISCV64 GOWASM`)

// ReadEnv asks the go command for its settings in the current folder.
func ReadEnv() (env Env, err error) {
	out, err := Output(exec.Command("go", append([]string{"env", "-json"}, envNames...)...))
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(out, &env)
	return env, err
}

// ParseGOFLAGS returns the flags in a value of GOFLAGS.
func ParseGOFLAGS(value string) (Flags, error) {
	words, err := Split(value)
	if err != nil {
		return nil, fmt.Errorf("GOFLAGS: %w", err)
	}
	var flags Flags
	for _, word := range slices.DeleteFunc(words, func(w string) bool { return !isFlag(w) }) {
		name, value, hasValue := cutFlag(word)
		if !hasValue {
			value = "true"
		}
		flags = append(flags, Flag{name, value})
	}
	return flags, nil
}
