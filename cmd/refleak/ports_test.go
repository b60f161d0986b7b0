package main

import (
	"os"
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"
)

// Checking types from source takes a fraction of the time of compiling each port's standard library.
func TestEveryPackageTypeChecksOnOtherPorts(t *testing.T) {
	t.Parallel()
	patterns := map[string][]string{"-tags=": {"../../..."}, "-tags=refleak": {"../../refcnt", "../../sharedptr", "../../tracker/..."}}
	for _, port := range []struct{ os, arch string }{{"darwin", "arm64"}, {"windows", "amd64"}, {"linux", "386"}, {"js", "wasm"}} {
		for tags, patterns := range patterns {
			t.Run(path.Join(port.os, port.arch, tags), func(t *testing.T) {
				loaded, err := packages.Load(&packages.Config{
					Mode:       packages.LoadAllSyntax &^ packages.NeedTypesInfo,
					Env:        append(os.Environ(), "GOOS="+port.os, "GOARCH="+port.arch, "CGO_ENABLED=0"),
					BuildFlags: []string{tags},
				}, patterns...)
				require.NoError(t, err)
				require.NotEmpty(t, loaded)
				for pkg := range packages.Postorder(loaded) {
					assert.Empty(t, pkg.Errors, pkg.PkgPath)
				}
			})
		}
	}
}
