package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"runtime/pprof"
	"strings"
	"time"

	"github.com/google/pprof/profile"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/refleak/refleak/internal/rt/format/snapshot"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/testenv/reporttest"
)

func init() {
	scriptCommands["snapshot"] = scriptSnapshot
	scriptCommands["badfiles"] = scriptBadFiles
}

func encodeSnapshot(ts *testscript.TestScript, r report.Report) []byte {
	var b bytes.Buffer
	ts.Check(snapshot.Write(&b, r))
	return b.Bytes()
}

// scriptSnapshot, "snapshot FILE [JSON [SITE...]]", writes a snapshot whose
// fields JSON sets. A SITE is "verdict count function line [JSON of its trace]",
// in $WORK/main.go. With FILE alone, the snapshot has one of everything.
func scriptSnapshot(ts *testscript.TestScript, _ bool, args []string) {
	r := reporttest.Everything()
	if len(args) > 1 {
		var sites []report.Site
		for _, arg := range args[2:] {
			words := append(strings.SplitN(arg, " ", 5), "{}")
			s := reporttest.Site(report.Verdict(words[0]), 0, words[2], 0)
			s.File = ts.MkAbs("main.go")
			t := &s.Traces[0]
			ts.Check(json.Unmarshal([]byte(words[1]), &t.Count))
			ts.Check(json.Unmarshal([]byte(words[3]), &s.Line))
			t.Stack[0] = s.Frame
			ts.Check(json.Unmarshal([]byte(words[4]), t))
			s.Frame = t.Stack[0]
			sites = append(sites, s)
		}
		r = reporttest.Of(sites...)
		r.Time = time.Now().Add(time.Second) // file times may be coarser than the clock
		ts.Check(json.Unmarshal([]byte(args[1]), &r))
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), encodeSnapshot(ts, r), 0o666))
}

// scriptBadFiles writes a file for each way of not being a good snapshot.
func scriptBadFiles(ts *testscript.TestScript, _ bool, _ []string) {
	good := encodeSnapshot(ts, reporttest.Everything())
	corrupt := bytes.Clone(good)
	corrupt[len(corrupt)-6]++

	var foreign, newer, megabyte bytes.Buffer
	ts.Check(pprof.Lookup("goroutine").WriteTo(&foreign, 0))
	p, err := profile.ParseData(good)
	ts.Check(err)
	p.Comments[0] = `#refleak {"version":99,"final":"changed"}`
	ts.Check(p.Write(&newer))
	zeros := gzip.NewWriter(&megabyte)
	_, err = zeros.Write(make([]byte, 1<<20))
	ts.Check(err)
	ts.Check(zeros.Close())

	for name, data := range map[string][]byte{
		"empty": nil, "text": []byte("hello\n"), "truncated": good[:len(good)/2], "corrupt": corrupt,
		"foreign": foreign.Bytes(), "newer": newer.Bytes(), "zeros": megabyte.Bytes(), "huge": bytes.Repeat(megabyte.Bytes(), 4096),
	} {
		ts.Check(os.WriteFile(ts.MkAbs(name+".pb.gz"), data, 0o666))
	}
}
