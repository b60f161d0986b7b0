package program

import (
	"go/types"
	"strings"
	"unicode"
)

// Names never make a type counted. They only say what a function is for, where its body
// could be read either way.
var (
	closing    = wordSet("close release destroy free dispose put unref cleanup clean shutdown stop finalize drop discard done")
	acquiring  = wordSet("retain acquire ref refs hold pin keep inc incr clone copy share lock get take reserve prepare register")
	removing   = wordSet("remove unlink erase")
	taking     = wordSet("pop dequeue take remove read recv receive poll drain")
	popping    = wordSet("pop dequeue")
	advancing  = wordSet("next read")
	releasing  = wordSet("release free unref decref")
	preparing  = wordSet("init reset new make setup")
	making     = wordSet("new make create")
	failing    = wordSet("error errorf false falsef")
	affirming  = wordSet("true truef assert")
	panicking  = wordSet("panics panicsf")
	negating   = wordSet("no not nil")
	matching   = wordSet("is as has equals matches")
	succeeding = wordSet("noerror noerrorf noerr nil nilf isnil ok isok succeeded")
	makesError = wordSet("new errorf error wrap wrapf newf")
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for w := range strings.FieldsSeq(words) {
		set[w] = true
	}
	return set
}

func hasWord(name string, set map[string]bool) bool {
	for name != "" {
		w := firstWord(name)
		if set[strings.ToLower(w)] {
			return true
		}
		name = name[len(w):]
	}
	return false
}

// firstWord returns the start of a name in mixed caps, up to the next word or anything that is no letter.
func firstWord(name string) string {
	rest := strings.TrimLeftFunc(strings.TrimLeftFunc(name, unicode.IsUpper), unicode.IsLower)
	return name[:min(max(len(name)-len(rest), 1), len(name))]
}

// NamesCloser reports whether a method of this name is likely to end its receiver's life.
func NamesCloser(name string) bool { return closing[strings.ToLower(name)] || name == "DecRef" }

// NamesAcquirer reports whether a function of this name is likely to take a reference for its caller.
func NamesAcquirer(name string) bool { return hasWord(name, acquiring) }

// NamesErrorMaker reports whether a function of this name that returns only an error makes one.
func NamesErrorMaker(name string) bool { return makesError[strings.ToLower(name)] }

// NamesErrorMatcher reports whether a function of this name tells one kind of error from the others.
func NamesErrorMatcher(name string) bool { return hasWord(name, matching) && !NamesSuccessTest(name) }

// NamesSuccessTest reports whether a function of this name says that an error is nil.
func NamesSuccessTest(name string) bool { return succeeding[strings.ToLower(name)] }

// IsStandard reports whether pkg, as seen from the package from, is part of the standard
// library. It goes by the path, allowing for a module whose name has no dot.
func IsStandard(pkg, from *types.Package) bool {
	if pkg == nil {
		return true
	}
	first, _, _ := strings.Cut(pkg.Path(), "/")
	own, _, _ := strings.Cut(from.Path(), "/")
	return !strings.Contains(first, ".") && first != own
}

// NamesRemover reports whether a method of this name is likely to take its argument out of a container.
func NamesRemover(name string) bool { return hasWord(name, removing) }

// NamesTaker reports whether a function of this name is likely to return something that its source then no longer has.
func NamesTaker(name string) bool { return hasWord(name, taking) }

// NamesPop reports whether a function of this name is sure to take its result out of a container.
func NamesPop(name string) bool { return hasWord(name, popping) }

// NamesAdvance reports whether a method of this name moves a reader on to its next value.
func NamesAdvance(name string) bool { return advancing[strings.ToLower(name)] }

// NamesReleaser reports whether a method of this name promises to give up its receiver's
// references, or those in the field, which Close does not.
func NamesReleaser(name, field string) bool {
	name = strings.ToLower(name)
	return releasing[name] || releasing[strings.TrimSuffix(name, strings.ToLower(field))]
}

// NamesInitializer reports whether a function of this name is likely to set up a struct whose fields hold nothing, or stale values.
func NamesInitializer(name string) bool { return hasWord(name, preparing) }

// NamesConstructor reports whether a function of this name is likely to return a new value.
func NamesConstructor(name string) bool { return making[strings.ToLower(firstWord(name))] }

// HasCloser reports whether t is an interface with a method that is likely to end a value's life.
func HasCloser(t types.Type) bool {
	if iface, ok := t.Underlying().(*types.Interface); ok {
		for method := range iface.Methods() {
			if NamesCloser(method.Name()) {
				return true
			}
		}
	}
	return false
}

// NamesFailureAssertion reports whether a function of this name is likely to assert that its
// argument is an error, or false.
func NamesFailureAssertion(name string) bool {
	return hasWord(name, failing) && !hasWord(name, negating)
}

// NamesTruthAssertion reports whether a function of this name is likely to assert that its argument is true.
func NamesTruthAssertion(name string) bool { return hasWord(name, affirming) }
