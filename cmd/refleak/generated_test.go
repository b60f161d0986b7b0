package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each generated program knows how many references it leaves. Some dozens share a
// binary, which runs each as a process of its own. $REFLEAK_PROGRAMS says how many there are.
func TestGeneratedPrograms(t *testing.T) {
	t.Parallel()
	const batch = 100
	programs, err := strconv.Atoi(cmp.Or(os.Getenv("REFLEAK_PROGRAMS"), "100"))
	require.NoError(t, err)
	for first := 0; first < programs; first += batch {
		t.Run(fmt.Sprint("from seed ", first), func(t *testing.T) {
			files, want := map[string]string{}, map[string]int64{}
			var entries []string
			for seed := first; seed < min(first+batch, programs); seed++ {
				name := fmt.Sprint("p", seed, ".go")
				files[name], want[name] = generate(uint64(seed))
				entries = append(entries, fmt.Sprint("P", seed, "run"))
			}
			files["main.go"] = strings.Replace(launcher, "ENTRIES", strings.Join(entries, ", "), 1)
			dir := writeModule(t, files)

			r, printed := runReportOf(t, dir)
			assert.Equal(t, outputOf(t, dir, "go", "run", "."), printed)
			assert.Empty(t, r.Unchecked)
			left := map[string]int64{}
			for _, s := range r.Sites {
				name, _, _ := strings.Cut(s.Place(), ":")
				assert.True(t, s.Verdict.IsLive(), "%s at %s", s.Verdict, s.Place())
				left[name] += s.Count
			}
			for name, n := range want {
				if left[name] != n {
					t.Errorf("%d references were reported, and %d are left, in\n%s", left[name], n, files[name])
				}
				delete(left, name)
			}
			assert.Empty(t, left)
		})
	}
}

const launcher = `package main

import ("fmt"; "os"; "os/exec"; "strconv")

func main() {
	programs := []func(){ENTRIES}
	if len(os.Args) > 1 {
		i, _ := strconv.Atoi(os.Args[1])
		programs[i]()
		return
	}
	for i := range programs {
		out, err := exec.Command(os.Args[0], strconv.Itoa(i)).CombinedOutput()
		fmt.Println(i, string(out), err)
	}
}
`

// A generator writes one program, a statement at a time, and follows each object's references.
type generator struct {
	*rand.Rand
	form
	body strings.Builder
	// refs has the references of each element of the program's slice s, which holds pointers unless byValue.
	refs    []int
	byValue bool
	// pooled is set if objects come only from NewT.
	pooled bool
	// dropped counts the references of the objects that have left the slice.
	dropped int
	made    int
}

func generate(seed uint64) (source string, left int64) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 15)), form: forms[seed%uint64(len(forms))]}
	declarations := g.lifestyle()
	for range 10 + g.IntN(50) {
		g.step()
	}
	for i := range g.refs {
		for leaks := g.IntN(8) == 0; g.refs[i] > 0 && (!leaks || g.refs[i] > 2); {
			g.release(i)
		}
		g.dropped += g.refs[i]
	}
	if g.IntN(2) == 0 {
		g.say("Tkept = s")
	}
	element := map[bool]string{true: "T", false: "*T"}[g.byValue]
	source = strings.Replace(header("main"), `"sync/atomic";`, `"fmt"; "runtime"; "slices"; "sync"; "sync/atomic";`, 1) + declarations + `
		var Tkept []` + element + `
		var Tlock sync.Mutex
		var Tturn int
		func Tnext() int { Tturn++; return Tturn }
		func Trun() {
			var s []` + element + `
			` + g.body.String() + `
			fmt.Println(slices.Index([]int{Tturn}, len(s)), runtime.GOOS)
		}`
	return named(source, fmt.Sprint("P", seed)), int64(g.dropped)
}

// lifestyle chooses where objects come from and go to, and returns the declarations for that.
func (g *generator) lifestyle() string {
	const farewell = `fmt.Print(x.id, " "); x.data = nil`
	fresh := "x := new(T); " + g.start
	switch style := g.IntN(7); {
	case style < 2 && g.copyable:
		g.byValue = true
		return g.declare(farewell) + "func NewT(id int) T { var x T; x.id = id; " + g.start + "; return x }"
	case style == 2:
		g.pooled = true
		return g.declare(farewell+"; Tpool.Put(x)") + `var Tpool sync.Pool
			func NewT(id int) *T { x, _ := Tpool.Get().(*T); if x == nil { x = new(T) }; ` + g.start + `; x.id = id; return x }`
	case style == 3:
		g.pooled = true
		return g.declare(farewell+"; "+g.start+"; Tpool.Put(x)") + `var Tpool = sync.Pool{New: func() any { ` + fresh + `; return x }}
			func NewT(id int) *T { switch x := Tpool.Get().(type) { case *T: x.id = id; return x }; return nil }`
	case style == 4:
		g.pooled = true
		g.say("for range %d { %s; Tfree <- x }", g.IntN(4), fresh)
		return g.declare(farewell+"; "+g.start+"; select { case Tfree <- x: default: }") + `var Tfree = make(chan *T, 3)
			func NewT(id int) *T { select { case x := <-Tfree: x.id = id; return x; default: ` + fresh + `; x.id = id; return x } }`
	}
	declarations := g.declare(farewell) + "func NewT(id int) *T { " + fresh + "; x.id = id; return x }\n"
	if g.literal != "" && g.IntN(2) == 0 { // a package-level value, released like any other
		declarations += "var Tglobal = T{" + g.literal + "}"
		g.say("Tglobal.Retain(); Tglobal.Release(); Tglobal.Release()")
	}
	return declarations
}

func (g *generator) say(format string, args ...any) { fmt.Fprintf(&g.body, format+"\n", args...) }

// at returns source for a pointer to the i'th object.
func (g *generator) at(i int) string {
	return fmt.Sprintf("%ss[%d]", map[bool]string{true: "&"}[g.byValue], i)
}

func (g *generator) release(i int) {
	g.say("s[%d].Release()", i)
	g.refs[i]--
}

func (g *generator) step() {
	i := g.IntN(max(1, len(g.refs)))
	if len(g.refs) == 0 || g.refs[i] == 0 && g.IntN(2) == 0 {
		g.create()
		return
	}
	if g.refs[i] == 0 {
		g.remove(i)
		return
	}
	switch g.IntN(14) {
	case 0, 1, 2:
		g.create()
	case 3, 4:
		g.say("s[%d].Retain()", i)
		g.refs[i]++
	case 5, 6, 7:
		g.release(i)
	case 8:
		n, undone := []int{2, 3, 256, 1000}[g.IntN(4)], g.IntN(3)
		g.say("{ x := %s; %s; for range %d { x.Release() } }", g.at(i), strings.Replace(g.add, "N", strconv.Itoa(n), 1), n-undone)
		g.refs[i] += undone
	case 9:
		lock, unlock := "Tlock.Lock();", "; Tlock.Unlock()"
		if g.atomic {
			lock, unlock = "", ""
		}
		g.say("{ x := %s; var wg sync.WaitGroup; for range 3 { wg.Go(func() { for range 300 { %sx.Retain()%s; %[2]sx.Release()%[3]s } }) }; wg.Wait() }", g.at(i), lock, unlock)
	case 10:
		g.say("runtime.GC()")
	case 11:
		g.say("s[%d].id += Tnext()", i)
	case 12:
		g.rearrange(i)
	case 13:
		if g.IntN(3) == 0 {
			g.remove(i)
		} else if g.copyable && !g.pooled && !g.byValue {
			g.say("{ clone := *s[%d]; x := &clone; %s; s = append(s, x) }", i, g.start)
			g.refs = append(g.refs, 1)
		}
	}
}

func (g *generator) create() {
	g.made++
	g.refs = append(g.refs, 1)
	literal := fmt.Sprintf("%sT{id: Tturn, %s}", map[bool]string{false: "&"}[g.byValue], g.literal)
	switch how := g.IntN(7); {
	case g.pooled || g.literal == "" || how < 3:
		g.say("s = append(s, NewT(%d))", g.made)
	case how == 3:
		g.say("s = append(s, %s)", literal)
	case how == 4: // the compiler reads Tturn after the call
		g.say("{ x, _ := %s, Tnext(); s = append(s, x) }", literal)
	case how == 5:
		g.say("{ n := len(s); s = slices.Grow(s, 1)[:n+1]; s[n], n = %s, n+1 }", literal)
	default:
		g.say("s = append(s, []%sT{{id: Tnext(), %s}}...)", map[bool]string{false: "*"}[g.byValue], g.literal)
	}
}

func (g *generator) remove(i int) {
	g.say("s = slices.Delete(s, %d, %d)", i, i+1)
	g.dropped += g.refs[i]
	g.refs = slices.Delete(g.refs, i, i+1)
}

func (g *generator) rearrange(i int) {
	switch j := g.IntN(len(g.refs)); g.IntN(5) {
	case 0:
		g.say("slices.Reverse(s)")
		slices.Reverse(g.refs)
	case 1:
		g.say("s[%d], s[%d] = s[%[2]d], s[%[1]d]", i, j)
		g.refs[i], g.refs[j] = g.refs[j], g.refs[i]
	case 2:
		g.say("s = slices.Clone(s)")
	case 3:
		g.say("{ x := s[%d]; x.Retain(); x.id++; s[%[1]d] = x }", i)
		g.refs[i]++
	default:
		g.say("{ c := make(chan %sT, 1); c <- s[%d]; s = append(slices.Delete(s, %[2]d, %d), <-c) }", map[bool]string{false: "*"}[g.byValue], i, i+1)
		moved := g.refs[i]
		g.refs = append(slices.Delete(g.refs, i, i+1), moved)
	}
}
