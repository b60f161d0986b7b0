package diagnose

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
)

const ignoreDirective = "//refleak:ignore"

// An ignore is a directive that silences the findings on some lines.
type ignore struct {
	comment  *ast.Comment
	from, to token.Pos
	used     bool
}

// Filter returns the reports that no ignore directive silences, and one more for each
// directive that gives no reason or silences nothing. A report of the category GaveUp
// is kept only if strict, but can be the use of a directive either way.
func Filter(pass *analysis.Pass, reports []Report, strict bool) (kept []Report) {
	var ignores []*ignore
	for _, file := range pass.Files {
		for _, group := range file.Comments {
			for _, comment := range group.List {
				reason, found := strings.CutPrefix(comment.Text, ignoreDirective)
				switch {
				case !found || reason != "" && reason[0] != ' ' && reason[0] != '\t':
				case strings.TrimSpace(reason) == "" || strings.HasPrefix(strings.TrimSpace(reason), "//"):
					kept = append(kept, complaint(comment, "refleak:ignore needs a reason"))
				default:
					ignores = append(ignores, newIgnore(pass.Fset.File(file.Pos()), file, group, comment))
				}
			}
		}
	}
	for _, d := range reports {
		i := slices.IndexFunc(ignores, func(ig *ignore) bool { return ig.from <= d.Pos && d.Pos <= ig.to })
		if i >= 0 {
			ignores[i].used = true
		} else if strict || d.Category != GaveUp {
			kept = append(kept, d)
		}
	}
	for _, ig := range ignores {
		if !ig.used {
			kept = append(kept, complaint(ig.comment, "refleak:ignore silences nothing: remove it"))
		}
	}
	return kept
}

func complaint(comment *ast.Comment, message string) Report {
	return Report{Diagnostic: analysis.Diagnostic{Pos: comment.Pos(), End: comment.End(), Category: Directive, Message: message}}
}

// newIgnore works out what a directive covers: the function that it documents, the line
// that it ends, or else the line that follows its comment.
func newIgnore(lines *token.File, file *ast.File, group *ast.CommentGroup, comment *ast.Comment) *ignore {
	lineOf := func(pos token.Pos) int { return lines.PositionFor(pos, false).Line }
	line := lineOf(comment.Pos())
	lineStart, trails := lines.LineStart(line), false
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.CommentGroup, *ast.Comment:
		case *ast.FuncDecl:
			if node.Doc == group {
				return &ignore{comment: comment, from: node.Pos(), to: node.End()}
			}
		default:
			trails = trails || lineStart < node.End() && node.End() <= comment.Pos() || lineStart <= node.Pos() && node.Pos() < comment.Pos()
		}
	}
	if !trails {
		line = min(lineOf(group.End())+1, lines.LineCount())
	}
	end := file.FileEnd
	if line < lines.LineCount() {
		end = lines.LineStart(line+1) - 1
	}
	return &ignore{comment: comment, from: lines.LineStart(line), to: end}
}
