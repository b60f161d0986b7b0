package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"regexp"
	"runtime/pprof"
	"strings"
	"sync/atomic"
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
	scriptCommands["serve"] = scriptServe
	scriptCommands["await"] = scriptAwait
	scriptCommands["background"] = scriptBackground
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

// scriptServe serves $WORK at $URL, and sets $DEAD to a URL that nobody serves.
// $URL/hang never answers, $URL/stall never finishes, $URL/fail is an HTTP
// error, and $URL/a,b,c is a, then b, then c.
func scriptServe(ts *testscript.TestScript, _ bool, _ []string) {
	work := ts.MkAbs(".")
	var polls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		names := strings.Split(r.URL.Path[1:], ",")
		name := names[0]
		if len(names) > 1 {
			name = names[int(polls.Add(1)-1)%len(names)]
		}
		switch name {
		case "stall":
			_ = http.NewResponseController(w).Flush()
			fallthrough
		case "hang":
			<-r.Context().Done()
		case "fail":
			http.Error(w, "out of \x1b[2Jorder\nsecond line", http.StatusInternalServerError)
		default:
			http.ServeFile(w, r, path.Join(work, name))
		}
	}))
	ts.Defer(server.Close)
	ts.Setenv("URL", server.URL)
	dead := httptest.NewServer(nil)
	dead.Close()
	ts.Setenv("DEAD", dead.URL)
}

// scriptAwait, "await NAME FILE [PATTERN]", waits for FILE to match, and sets $NAME to the pattern's last group or to all of the file.
func scriptAwait(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(append(args, "(?s).+")[2])
	var data []byte
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		data, _ = os.ReadFile(ts.MkAbs(args[1]))
		if match := pattern.FindSubmatch(data); match != nil {
			ts.Setenv(args[0], string(match[len(match)-1]))
			return
		}
	}
	ts.Fatalf("%s never matched %s:\n%s", args[1], pattern, data)
}

// scriptBackground, "background LOG PROGRAM ARGS...", runs a program until the script ends, with its output in a file.
func scriptBackground(ts *testscript.TestScript, _ bool, args []string) {
	log, err := os.Create(ts.MkAbs(args[0]))
	ts.Check(err)
	defer log.Close()
	cmd := exec.Command(ts.MkAbs(args[1]), args[2:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = ts.MkAbs("."), append(os.Environ(), "REFLEAK="+ts.Getenv("REFLEAK")), log, log
	ts.Check(cmd.Start())
	ts.Defer(func() {
		_ = cmd.Process.Kill() // it may have ended
		_ = cmd.Wait()
	})
}
