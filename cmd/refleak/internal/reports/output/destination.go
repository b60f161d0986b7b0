package output

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/refleak/refleak/internal/rt/atomicfile"
)

// A Destination is where a command's result goes, and in which format. The
// zero value is text, and no file.
type Destination struct {
	formats []string
	format  string
	file    string
}

var formatByExtension = map[string]string{".json": "json", ".html": "html", ".sarif": "sarif", ".gz": "pprof", ".pprof": "pprof"}

// Register adds -format and -o to flags. What names the result in their help,
// and formats are those that it has beside text.
func (d *Destination) Register(flags *flag.FlagSet, what string, formats ...string) {
	d.formats = append([]string{"text"}, formats...)
	flags.Func("format", "write the "+what+" in this `format`: "+oneOf(d.formats)+" (default: as -o's extension, or text)", func(s string) error {
		if !slices.Contains(d.formats, s) {
			return errors.New("want " + oneOf(d.formats))
		}
		d.format = s
		return nil
	})
	flags.Func("o", "write the "+what+" to `file`", fileToWrite(&d.file))
}

// fileToWrite sets a flag's value. It looks for the folder at once, and not after an hour of tests.
func fileToWrite(file *string) func(string) error {
	return func(name string) error {
		*file = name
		_, err := os.Stat(filepath.Dir(name))
		return err
	}
}

// oneOf lists two or more choices as "a, b or c".
func oneOf[S ~string](choices []S) string {
	text := string(choices[0])
	for _, choice := range choices[1 : len(choices)-1] {
		text += ", " + string(choice)
	}
	return text + " or " + string(choices[len(choices)-1])
}

// Format returns the name of the format to write.
func (d *Destination) Format() string {
	if implied := formatByExtension[filepath.Ext(d.file)]; d.format == "" && slices.Contains(d.formats, implied) {
		return implied
	}
	return cmp.Or(d.format, "text")
}

// IsText reports whether the result is for people, and not for a pipe.
func (d *Destination) IsText() bool { return d.Format() == "text" }

// Spare returns an error if writing would destroy one of the snapshots.
func (d *Destination) Spare(snapshots []string) error {
	out, err := os.Stat(d.file)
	exists := err == nil && out.Mode().IsRegular()
	for _, name := range snapshots {
		if in, err := os.Stat(name); exists && err == nil && os.SameFile(in, out) {
			return fmt.Errorf("-o would overwrite the snapshot %s", name)
		}
	}
	return nil
}

// Write has write write the file, whole or not at all, or w if there is none.
func (d *Destination) Write(w io.Writer, write func(io.Writer) error) error {
	if !d.IsFile() {
		return write(w)
	}
	return atomicfile.Write(d.file, write)
}

// Mention says why a command fails, if its result went to a file. It would
// otherwise fail without a word.
func (d *Destination) Mention(headline func() string) {
	if d.IsFile() {
		fmt.Fprintf(os.Stderr, "refleak: %s; see %s\n", headline(), d.file)
	}
}

// IsFile reports whether the result goes to a file.
func (d *Destination) IsFile() bool { return d.file != "" && d.file != "-" }
