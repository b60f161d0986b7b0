package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/testenv/testtool"
	"github.com/refleak/refleak/internal/testenv/walkthrough"
)

func init() { scriptCommands["doccode"] = scriptDocCode }

// pages returns the README, the changelog and the manual.
func pages(checkout string) []string {
	var all []string
	for _, folder := range []string{".", "docs", "docs/reference"} {
		found, _ := filepath.Glob(filepath.Join(checkout, folder, "*.md"))
		all = append(all, found...)
	}
	return all
}

func TestPagesShowRealOutput(t *testing.T) {
	t.Parallel()
	for _, page := range pages("../..") {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		if !strings.Contains(string(text), "```console") {
			continue
		}
		name := filepath.Base(page)
		t.Run(name, func(t *testing.T) {
			if runtime.GOOS != "linux" && (name == "c-memory.md" || name == "use-after-release.md") {
				t.Skip("shows what only Linux has")
			}
			if name == "c-memory.md" {
				testtool.Find(t, "gcc")
			}
			walkthrough.ReplayIn(t, page, "../..")
		})
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	link, punctuation := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`), regexp.MustCompile(`[^\w\n# -]`)
	examples, _ := filepath.Glob("../../examples/*/README.md")
	for _, page := range append(pages("../.."), examples...) {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, m := range link.FindAllStringSubmatch(string(text), -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			_, err := os.Stat(target)
			assert.NoError(t, err, page)
			if m[2] != "" {
				content, _ := os.ReadFile(target)
				slugs := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(string(content)), ""), " ", "-")
				assert.True(t, strings.Contains(slugs, "#-"+m[2]+"\n"), "%s: no heading for %s", page, m[0])
			}
		}
	}
}

// docPrelude declares what the manual's fragments take for granted.
const docPrelude = `package fragment

import (
	"hash/crc32"
	"net"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/refleak/refleak/refcnt"
	"github.com/refleak/refleak/sharedptr"
	"github.com/refleak/refleak/timers"
	"github.com/refleak/refleak/tracker/leakhttp"
	"github.com/refleak/refleak/tracker/leaktest"
)

type Frame []byte

var (
	mux             *http.ServeMux
	conn            net.Conn
	load            func(string) uintptr
	retain, release func(uintptr)

	_ = []any{crc32.IEEE, os.Args, testing.Short, time.Now, new(refcnt.Count), sharedptr.New[int], timers.New, leakhttp.Handler, leaktest.Main}
)

`

// scriptDocCode, "doccode", makes a package of each Go block in the README and the manual.
func scriptDocCode(ts *testscript.TestScript, _ bool, _ []string) {
	block, declaration := regexp.MustCompile("(?s)```go\r?\n(.*?)```"), regexp.MustCompile(`(?m)^(func|type) `)
	checkout := ts.Getenv("CHECKOUT")
	for _, page := range pages(checkout) {
		for i, m := range block.FindAllStringSubmatch(ts.ReadFile(page), -1) {
			code := m[1]
			if !declaration.MatchString(code) {
				code = "func _() {\n" + code + "}\n"
			}
			dir := ts.MkAbs(fmt.Sprint(strings.TrimSuffix(strings.TrimPrefix(page, checkout+string(filepath.Separator)), ".md"), i))
			ts.Check(os.MkdirAll(dir, 0o777))
			ts.Check(os.WriteFile(filepath.Join(dir, "fragment.go"), []byte(docPrelude+code), 0o666))
		}
	}
}
