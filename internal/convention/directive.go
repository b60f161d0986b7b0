package convention

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
)

const (
	directivePrefix = "//refleak:"
	directiveOrigin = "directive"

	// The categories of [Set.Problems].
	categoryDirective   = "directive"
	categoryConventions = "conventions"
)

var errNoRelease = errors.New(`no release method is declared or could be inferred: add "release METHOD"`)

// A typeDirective is what the directives on one type say.
type typeDirective struct {
	pos     token.Pos
	clauses []clause
}

// readDirectives records the directives on functions, and returns those on types.
func (s *Set) readDirectives() map[*types.TypeName]typeDirective {
	onTypes := make(map[*types.TypeName]typeDirective)
	for _, f := range s.pkg.Files {
		var subjects map[*ast.CommentGroup]*ast.Ident
		for _, group := range f.Comments {
			if !slices.ContainsFunc(group.List, isDirective) {
				continue
			}
			if subjects == nil {
				subjects = commentSubjects(f)
			}
			s.readGroup(group, s.pkg.Info.Defs[subjects[group]], onTypes)
		}
	}
	return onTypes
}

// isDirective leaves //refleak:ignore to the analyzer, which knows the findings that it silences.
func isDirective(c *ast.Comment) bool {
	text, ok := strings.CutPrefix(c.Text, directivePrefix)
	return ok && firstWord(text) != "ignore"
}

func firstWord(text string) string {
	if end := strings.IndexAny(text, " \t;"); end >= 0 {
		return text[:end]
	}
	return text
}

// commentSubjects maps comments to the type, function or interface method that they describe.
func commentSubjects(f *ast.File) map[*ast.CommentGroup]*ast.Ident {
	subjects := make(map[*ast.CommentGroup]*ast.Ident)
	for n := range ast.Preorder(f) {
		switch n := n.(type) {
		case *ast.FuncDecl:
			subjects[n.Doc] = n.Name
		case *ast.GenDecl:
			if n.Tok == token.TYPE && len(n.Specs) == 1 {
				subjects[n.Doc] = n.Specs[0].(*ast.TypeSpec).Name
			}
		case *ast.TypeSpec:
			subjects[n.Doc], subjects[n.Comment] = n.Name, n.Name
		case *ast.Field:
			if len(n.Names) == 1 {
				subjects[n.Doc], subjects[n.Comment] = n.Names[0], n.Names[0]
			}
		}
	}
	return subjects
}

func (s *Set) readGroup(group *ast.CommentGroup, subject types.Object, onTypes map[*types.TypeName]typeDirective) {
	var funcClauses []clause
	for _, comment := range group.List {
		if !isDirective(comment) {
			continue
		}
		text, _, _ := strings.Cut(comment.Text[len(directivePrefix):], "//")
		verb := firstWord(text)
		var err error
		switch {
		case verb == "counted" || verb == uncountedWord:
			err = readTypeDirective(comment.Pos(), strings.TrimPrefix(text, "counted"), subject, onTypes)
		case slices.Contains(funcVerbs, verb):
			funcClauses, err = s.readFuncDirective(text, subject, funcClauses)
		default:
			err = fmt.Errorf("unknown directive: want one of ignore, counted, uncounted, %s", strings.Join(funcVerbs, ", "))
		}
		if err != nil {
			s.problem(comment.Pos(), categoryDirective, directivePrefix+verb, err)
		}
	}
}

func readTypeDirective(pos token.Pos, text string, subject types.Object, onTypes map[*types.TypeName]typeDirective) error {
	name, ok := subject.(*types.TypeName)
	if !ok || name.IsAlias() || name.Parent() != name.Pkg().Scope() {
		return errors.New("it must be in the doc comment of a package-level type")
	}
	directive := typeDirective{pos: pos, clauses: onTypes[name].clauses}
	if strings.TrimSpace(text) != "" {
		clauses, err := parseClauses(text, typeVerbs)
		if err != nil {
			return err
		}
		directive.clauses = append(directive.clauses, clauses...)
	}
	onTypes[name] = directive
	return nil
}

// readFuncDirective adds a directive to the earlier clauses on the same function, and returns them all.
func (s *Set) readFuncDirective(text string, subject types.Object, earlier []clause) ([]clause, error) {
	fn, ok := subject.(*types.Func)
	if !ok {
		return earlier, errors.New("it must be in the doc comment of a function or an interface method")
	}
	clauses, err := parseClauses(text, funcVerbs)
	if err != nil {
		return earlier, err
	}
	clauses = slices.Concat(earlier, clauses)
	f, err := bindFunc(fn.Signature(), clauses, directiveOrigin)
	if err != nil {
		return earlier, fmt.Errorf("%s: %w", fn.Name(), err)
	}
	s.directed[fn] = f
	return clauses, nil
}

func (s *Set) problem(pos token.Pos, category, subject string, err error) {
	s.problems = append(s.problems, analysis.Diagnostic{
		Pos:      pos,
		Category: category,
		Message:  subject + ": " + strings.ReplaceAll(err.Error(), "\n", "; "),
	})
}
