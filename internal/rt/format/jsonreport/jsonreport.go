// Package jsonreport writes reports, and the other results of commands, as JSON.
package jsonreport

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/refleak/refleak/internal/rt/report"
)

// Write writes r, headed by its answer.
func Write(w io.Writer, r report.Report) error {
	r.Unchecked = report.Unchecked(r)
	if r.Sites == nil {
		r.Sites = []report.Site{}
	}
	return Encode(w, struct {
		Answer report.Answer `json:"answer"`
		report.Report
	}{report.AnswerOf(r), r})
}

// Encode writes value as indented JSON that is safe to print. Package json
// escapes only the controls of ASCII, and would let U+009B move a terminal's
// cursor, or U+202E reverse a line.
func Encode[T any](w io.Writer, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w) // keeps the first error for Flush
	for {
		at := bytes.IndexFunc(data, func(r rune) bool { return r > '~' && !strconv.IsGraphic(r) })
		if at < 0 {
			break
		}
		r, size := utf8.DecodeRune(data[at:])
		_, _ = out.Write(data[:at])
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(out, `\u%04x`, unit)
		}
		data = data[at+size:]
	}
	_, _ = out.Write(data)
	_ = out.WriteByte('\n')
	return out.Flush()
}
