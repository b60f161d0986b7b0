package instrument

import (
	"go/types"
	"os"
	"regexp"
	"strings"

	"github.com/refleak/refleak/internal/convention"
)

// A C function that returns a char *, and not a const char *, may be giving its caller a string to free. The
// tracker can tell: it is a block of malloc's, and nothing in C points to it at the end. Go's types have lost
// the const, but the C file that cgo writes beside each Go file has it:
//
//	_cgo_1f_Cfunc_strdup(void *v)
//	{
//		struct {
//			char const* p0;
//			char* r;
var cgoResult = regexp.MustCompile(`(_C2?func_\w+)\(void \*v\)\n\{[^}]*\n\t\t([^\n]*) r;\n`)

// returnsMutableString reports whether fn is such a function, and no rule says otherwise.
func (p *packageRewriter) returnsMutableString(fn *types.Func) bool {
	if convention.CName(fn) == "" || !seesCHeap || fn.Signature().Results().Len() == 0 || p.pairs.HasRule(fn) {
		return false
	}
	char := pointee(fn.Signature().Results().At(0).Type())
	if char == nil || !types.Identical(char.Underlying(), types.Typ[types.Int8]) && !types.Identical(char.Underlying(), types.Typ[types.Uint8]) {
		return false
	}
	if p.mutableResults == nil {
		p.mutableResults = map[string]bool{}
		for name := range p.Sources {
			if stem, ok := strings.CutSuffix(name, ".cgo1.go"); ok {
				text, _ := os.ReadFile(stem + ".cgo2.c") // without it, only a rule makes a result owned
				for _, m := range cgoResult.FindAllStringSubmatch(string(text), -1) {
					p.mutableResults[m[1]] = strings.HasSuffix(m[2], "*") && !strings.Contains(m[2], "const")
				}
			}
		}
	}
	return p.mutableResults[fn.Name()]
}
