package convention

import (
	"bytes"
	"errors"
	"fmt"
	"go/token"
	"strings"

	"golang.org/x/mod/module"
)

const formatVersion = "1"

// A parser reads one conventions file, a line at a time.
type parser struct {
	file      *file
	modules   []string // what "./" stands for
	versioned bool
	sections  []*section
}

// parse returns the sections of f, which lies in the given module.
func parse(f *file, modulePath string) ([]*section, error) {
	p := parser{file: f}
	if modulePath != "" {
		p.modules = []string{modulePath}
	}
	number := 0
	for line := range strings.Lines(string(bytes.TrimPrefix(f.content, []byte("\uFEFF")))) {
		number++
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		if err := p.line(number, words[0], words[1:]); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", f.name, number, err)
		}
	}
	if !p.versioned {
		return nil, fmt.Errorf("%s:1: %w", f.name, errNoVersion)
	}
	return p.sections, nil
}

var errNoVersion = errors.New(`the file must start with "version ` + formatVersion + `"`)

func (p *parser) line(number int, keyword string, args []string) error {
	rest := strings.Join(args, " ")
	if !p.versioned {
		if keyword != "version" {
			return errNoVersion
		}
		if rest != formatVersion {
			return fmt.Errorf("version %q is not supported: this refleak reads version %s", rest, formatVersion)
		}
		p.versioned = true
		return nil
	}
	switch keyword {
	case "module":
		return p.moduleLine(args)
	case "package":
		return p.packageLine(args)
	case "type", "func":
		return p.ruleLine(number, keyword, rest)
	}
	return fmt.Errorf("unknown keyword %q: want module, package, type or func", keyword)
}

func (p *parser) moduleLine(paths []string) error {
	if len(paths) == 0 {
		return errors.New("module needs a module path")
	}
	for _, path := range paths {
		if err := module.CheckImportPath(path); err != nil {
			return err
		}
	}
	p.modules = paths
	return nil
}

func (p *parser) packageLine(paths []string) error {
	if len(paths) == 0 {
		return errors.New("package needs an import path")
	}
	s := &section{file: p.file}
	for _, path := range paths {
		path, tree := strings.CutSuffix(path, "/...")
		if path != "." {
			if err := module.CheckImportPath(strings.TrimPrefix(path, "./")); err != nil {
				return err
			}
		}
		if path != "." && !strings.HasPrefix(path, "./") {
			s.packages = append(s.packages, packagePattern{path: path, tree: tree})
			continue
		}
		if len(p.modules) == 0 {
			return fmt.Errorf("%s is relative, but no module line comes before it", path)
		}
		for _, m := range p.modules {
			s.packages = append(s.packages, packagePattern{module: m, path: path[1:], tree: tree})
		}
	}
	p.sections = append(p.sections, s)
	return nil
}

func (p *parser) ruleLine(number int, keyword, text string) error {
	if len(p.sections) == 0 {
		return fmt.Errorf("a package line must come before the first %s", keyword)
	}
	names, clauses, ok := strings.Cut(text, ":")
	r := &rule{file: p.file, line: number, names: splitWords(names)}
	if !ok || len(r.names) == 0 {
		return fmt.Errorf(`want "%s NAME: RULES"`, keyword)
	}
	s := p.sections[len(p.sections)-1]
	list, verbs, parts, form := &s.types, typeVerbs, 1, "Type"
	if keyword == "func" {
		list, verbs, parts, form = &s.funcs, funcVerbs, 2, "Func or Type.Method"
	}
	for _, name := range r.names {
		for _, part := range strings.SplitN(name, ".", parts) {
			if !token.IsIdentifier(strings.ReplaceAll(part, "*", "_")) {
				return fmt.Errorf("%q is not a name: write %s, without the package", name, form)
			}
		}
	}
	var err error
	r.clauses, err = parseClauses(clauses, verbs)
	*list = append(*list, r)
	return err
}
