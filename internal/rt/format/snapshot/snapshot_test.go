package snapshot_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/rt/format/snapshot"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/snapshotfile"
	"github.com/refleak/refleak/internal/testenv/reporttest"
)

func encode(t testing.TB, r report.Report) *bytes.Buffer {
	var b bytes.Buffer
	require.NoError(t, snapshot.Write(&b, r))
	return &b
}

func pack(t testing.TB, data []byte) *bytes.Buffer {
	var b bytes.Buffer
	w, err := gzip.NewWriterLevel(&b, gzip.BestSpeed)
	require.NoError(t, err)
	_, err = w.Write(data)
	require.NoError(t, errors.Join(err, w.Close()))
	return &b
}

func TestRoundTrip(t *testing.T) {
	overdue := reporttest.Site(report.Held, 1, "f", 1)
	overdue.Overdue = true
	merged := reporttest.Of(overdue)
	merged.Process, merged.Merged = "", []string{"a", "b"}
	merged.Unchecked, merged.Notes = []string{"package a: it crashed"}, []string{"not checked: only a note"}
	running := reporttest.Everything()
	running.Final, running.Started, running.Checked = false, reporttest.Time.UTC().Add(-time.Hour), reporttest.Time.UTC()
	running.Sites[0].Traces[0].RootStack = []report.Frame{reporttest.Frame("hold", 3), reporttest.Frame("main", 4)}
	for _, want := range []report.Report{
		reporttest.Everything(), reporttest.TossUp(), reporttest.Large(300, 1), reporttest.Hostile("#\"\n\x00"), merged, running, {Sites: []report.Site{}},
	} {
		got, err := snapshotfile.Read(encode(t, want))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

// The sample must never be rewritten: it stands for the files that users have.
func TestARawReportKeepsWhatChoosesItsLines(t *testing.T) {
	site := reporttest.Site(report.Held, 2, "queue", 7)
	site.Keepable, site.Traces[0].HeldBy = true, "main.registry[…]"
	want := reporttest.Of(site)
	want.Build = &report.Build{Counted: map[string][]string{"p": {"T"}}, Unchecked: []string{"a gap"}, Tags: "a,b"}
	want.Pairs = []report.Pair{{Acquire: site.Traces[0].Stack, Release: []report.Frame{reporttest.Frame("drain", 9)}, Count: 3}}
	got, err := snapshotfile.Read(encode(t, want))
	require.NoError(t, err)
	assert.Equal(t, want.Build, got.Build)
	assert.Equal(t, want.Pairs, got.Pairs)
	assert.Equal(t, want.Sites, got.Sites)
}

func TestVersion1Opens(t *testing.T) {
	f, err := os.Open("testdata/v1.pb.gz")
	require.NoError(t, err)
	defer f.Close()
	got, err := snapshotfile.Read(f)
	require.NoError(t, err)
	assert.Equal(t, reporttest.Everything(), got)
}

func TestShapeForProfileServers(t *testing.T) {
	p, err := profile.Parse(encode(t, reporttest.Everything()))
	require.NoError(t, err)
	assert.Equal(t, "references", p.PeriodType.Type)
	assert.Equal(t, "leaked_references", p.DefaultSampleType)
	var live, leaked int64
	for _, s := range p.Sample {
		live, leaked = live+s.Value[0], leaked+s.Value[2]
	}
	assert.Equal(t, [2]int64{61, 53}, [2]int64{live, leaked})

	p, err = profile.Parse(encode(t, reporttest.Of(reporttest.Site(report.Held, 1, "f", 1))))
	require.NoError(t, err)
	assert.Equal(t, "references", p.DefaultSampleType)
	assert.Equal(t, map[string][]string{"refleak_type": {"*main.Buffer"}, "refleak_verdict": {"held"}}, p.Sample[0].Label)
}

func TestReadsWhatPprofMerged(t *testing.T) {
	var profiles []*profile.Profile
	for _, process := range []string{"a", "b"} {
		r := reporttest.Everything()
		r.Process = process
		p, err := profile.Parse(encode(t, r))
		require.NoError(t, err)
		profiles = append(profiles, p)
	}
	p, err := profile.Merge(profiles)
	require.NoError(t, err)
	var b bytes.Buffer
	require.NoError(t, p.Write(&b))
	got, err := snapshotfile.Read(&b)
	require.NoError(t, err)
	assert.Equal(t, 2*reporttest.Everything().Count(), got.Count())
	assert.EqualValues(t, 2000, got.Tracked)
}

func TestEveryTruncationIsAnError(t *testing.T) {
	whole := encode(t, reporttest.Everything()).Bytes()
	for n := 2; n < len(whole); n++ {
		_, err := snapshotfile.Read(bytes.NewReader(whole[:n]))
		require.ErrorContains(t, err, "truncated", "%d bytes", n)
	}
}

// Pyroscope rejects a profile of more than 16,000 samples or 4 MiB, whatever their values.
func TestHistoriesAddNoSamples(t *testing.T) {
	r := reporttest.Large(2000, 1)
	for i := range r.Sites {
		for j := range 16 {
			trace := &r.Sites[i].Traces[0]
			trace.History = append(trace.History, report.Change{Delta: int64(j - i), Stack: r.Sites[(i+j)%len(r.Sites)].Traces[0].Stack})
		}
	}
	p, err := profile.Parse(encode(t, r))
	require.NoError(t, err)
	assert.Len(t, p.Sample, 2000)
	var unpacked bytes.Buffer
	require.NoError(t, p.WriteUncompressed(&unpacked))
	assert.Less(t, unpacked.Len(), 4<<20)
}

func TestBadPartsAreAnError(t *testing.T) {
	const frames = `"frames":[{"function":"f"}]`
	for table, want := range map[string]string{
		`{`: "damaged", `{}`: "not there",
		`{"lists":[[[1,0,0]]]}`:                                 "not there",
		`{` + frames + `,"stacks":[[1]],"lists":[[[1,0,0]]]}`:   "not there",
		`{"frames":[` + strings.Repeat("null,", 9<<20) + `{}]}`: "limit of 8,388,608 records",
	} {
		s := reporttest.Site(report.Indirect, 1, "f", 1)
		s.Root = &s.Frame
		p, err := profile.Parse(encode(t, reporttest.Of(s)))
		require.NoError(t, err)
		p.Comments[1] = "#refleak-parts " + table
		var b bytes.Buffer
		require.NoError(t, p.WriteUncompressed(&b))
		_, err = snapshotfile.Read(pack(t, b.Bytes()))
		assert.ErrorContains(t, err, want)
	}
}

func TestWhatIsSmallOnlyInTheFileIsRefused(t *testing.T) {
	field := func(number byte, body string) string {
		return string(binary.AppendUvarint([]byte{number<<3 | 2}, uint64(len(body)))) + body
	}
	emptyLabel := field(3, "")
	for _, c := range []struct{ data, want string }{
		{strings.Repeat(field(2, ""), 9<<20), "8,388,608 records"},
		{field(2, strings.Repeat(emptyLabel, 5000)), "4,096 labels in one sample"},
		{strings.Repeat(field(2, strings.Repeat(emptyLabel, 4096)), 4097), "16,777,216 labels"},
		{field(2, field(1, strings.Repeat("\x01", 33<<20))), "33,554,432 frames"},
		{field(2, field(2, strings.Repeat("\x01", 25<<20))), "8,388,608 records"},
		{field(4, strings.Repeat(field(4, ""), 9<<20)), "8,388,608 records"},
		{field(13, strings.Repeat("\x01", 9<<20)), "8,388,608 records"},
	} {
		_, err := snapshotfile.Read(pack(t, []byte(c.data)))
		assert.ErrorContains(t, err, "limit of "+c.want)
	}
}

type fullDisk struct{ room int }

func (d *fullDisk) Write(p []byte) (int, error) {
	if d.room -= len(p); d.room < 0 {
		return 0, io.ErrShortWrite
	}
	return len(p), nil
}

func TestWriteReportsAFailureInTheLastBytes(t *testing.T) {
	r := reporttest.Everything()
	assert.ErrorIs(t, snapshot.Write(&fullDisk{encode(t, r).Len() - 1}, r), io.ErrShortWrite)
}

// FuzzRead mutates the unpacked profile too, since gzip's checksum stops nearly
// all mutations of the packed one.
func FuzzRead(f *testing.F) {
	packed := encode(f, reporttest.Everything())
	f.Add(packed.Bytes())
	unpacked, err := gzip.NewReader(bytes.NewReader(packed.Bytes()))
	require.NoError(f, err)
	data, err := io.ReadAll(unpacked)
	require.NoError(f, err)
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, input := range []io.Reader{bytes.NewReader(data), pack(t, data)} {
			r, err := snapshotfile.Read(input)
			if err != nil {
				continue
			}
			assert.NotContains(t, r.String(), "\x1b")
			again, err := snapshotfile.Read(encode(t, r))
			require.NoError(t, err)
			assert.Equal(t, r.Count(), again.Count())
		}
	})
}
