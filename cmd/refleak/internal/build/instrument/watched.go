package instrument

import (
	"go/ast"
	"go/types"
	"regexp"
	"strconv"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

// This file rewrites what the tracker has to hear of in any package, whether or not that knows of a count:
//
//	pool.Put(b)                      h.Put(&pool, b)
//	recover()                        h.Recovered(recover())
//	runtime.GC()                     h.Collect(runtime.GC)
//	func TestRead(t *testing.T) {    func TestRead(t *testing.T) { h.Testing("TestRead");

// watchedWords occur in the source of every such package.
var watchedWords = []string{"sync.Pool", "recover()", ".GC()", "FreeOSMemory", "AllocsPerRun", "//refleak:"}

// watchedFunctions has the hook that takes each function as its first argument, and watchedMethods that which takes the receiver.
var (
	watchedFunctions = map[string]string{"runtime.GC": "Collect", "runtime/debug.FreeOSMemory": "Free", "testing.AllocsPerRun": "AllocsPerRun"}
	watchedMethods   = map[string]string{"(*sync.Pool).Put": "Put", "(*sync.Pool).Get": "Get"}
)

func (r *rewriter) watchedCall(at inspector.Cursor, call *ast.CallExpr) {
	if len(call.Args) == 1 {
		if _, spreads := r.typeOf(call.Args[0]).(*types.Tuple); spreads {
			return
		}
	}
	switch callee := typeutil.Callee(r.Info, call).(type) {
	case *types.Builtin:
		if kind := at.ParentEdgeKind(); callee.Name() == "recover" && kind != edge.DeferStmt_Call && kind != edge.GoStmt_Call && r.Conventions != nil {
			r.wrap(call, alias+".Recovered(", ")")
		}
	case *types.Func:
		method, _ := call.Fun.(*ast.SelectorExpr)
		if hook := watchedFunctions[callee.FullName()]; hook != "" {
			r.before(call, alias+"."+hook+"(")
			r.replace(call.Lparen, call.Lparen+1, ", ")
		} else if hook, s := watchedMethods[callee.FullName()], r.Info.Selections[method]; hook != "" && s != nil && s.Kind() == types.MethodVal && r.Conventions != nil {
			receiver := ampersand(s.Recv())
			if !r.Info.Types[method.X].Addressable() { // it embeds a pointer to the pool
				receiver = ""
			}
			r.before(call, alias+"."+hook+"("+receiver)
			r.replace(method.X.End(), call.Lparen+1, ", ")
		}
	}
}

var testName = regexp.MustCompile(`^(Test|Benchmark|Fuzz|Example)($|\P{Ll})`)

// testFunction lets the command tell a run in which no test ran.
func (r *rewriter) testFunction(decl *ast.FuncDecl) {
	if name := decl.Name.Name; isTestFile(r.file.Name()) && decl.Recv == nil && decl.Body != nil && name != "TestMain" && testName.MatchString(name) {
		r.prepend(decl.Body, alias+".Testing("+strconv.Quote(name)+")")
	}
}
