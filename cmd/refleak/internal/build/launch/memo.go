package launch

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/refleak/refleak/cmd/refleak/internal/build/gocmd"
)

// A memo is the file that remembers a build of the tracker, or "" for none.
// Asking the go command again would add a quarter to the time of a small test.
type memo string

// memoLife is well short of the five days after which the go command trims what it has not used.
const memoLife = 24 * time.Hour

func memoFor(dir string, env gocmd.Env, flags gocmd.Flags, paths ...string) memo {
	// Neither a development toolchain nor the user's wrapper has a version to go by.
	if _, wrapped := flags.Last("toolexec"); wrapped || !version.IsValid(env["GOVERSION"]) || strings.Contains(env["GOVERSION"], "devel") {
		return ""
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", env, flags, paths))
	return memo(filepath.Join(dir, "builds", fmt.Sprintf("%.12x.json", sum)))
}

func (m memo) recall() (t tracker, ok bool) {
	if info, err := os.Stat(string(m)); err != nil || time.Since(info.ModTime()) > memoLife {
		return t, false
	}
	if data, err := os.ReadFile(string(m)); err != nil || json.Unmarshal(data, &t) != nil {
		return t, false
	}
	for _, archive := range t.Archives {
		if _, err := os.Stat(archive); err != nil {
			return t, false // the cache has been cleaned
		}
	}
	return t, true
}

func (m memo) keep(t tracker) {
	if data, err := json.Marshal(t); err == nil && m != "" {
		_ = writeWhole(string(m), data) // the next run will only be slower
	}
}
