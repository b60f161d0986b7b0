package snapshot

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/refleak/refleak/internal/rt/report"
)

// A Profile is as much of a pprof profile as a snapshot uses.
type Profile struct {
	SampleTypes       []string
	DefaultSampleType string
	Sample            []*Sample
	Comments          []string
	TimeNanos         int64
}

// A Sample has a value for each of its profile's sample types.
type Sample struct {
	// Location is the stack, innermost first.
	Location []*report.Frame
	Value    []int64
	Label    map[string][]string
	NumLabel map[string][]int64
}

// units has those of the sample types and of the numeric labels.
var units = map[string]string{countType: "count", bytesType: "bytes", leakedType: "count", ageLabel: "nanoseconds"}

// The fields of pprof's profile.proto. The private copy of the tracker is built
// with no module beside it, and so cannot use pprof's own encoder.
const (
	profileSampleType, profileSample, profileMapping, profileLocation, profileFunction = 1, 2, 3, 4, 5
	profileString, profileTime, profilePeriodType, profilePeriod                       = 6, 9, 11, 12
	profileComment, profileDefaultSampleType                                           = 13, 14

	valueTypeName, valueTypeUnit                               = 1, 2
	sampleLocation, sampleValue, sampleLabel                   = 1, 2, 3
	labelKey, labelText, labelNumber, labelUnit                = 1, 2, 3, 4
	mappingID, mappingHasFunctions, mappingHasInlineFrames     = 1, 7, 10
	locationID, locationMapping, locationLine                  = 1, 2, 4
	lineFunction, lineNumber                                   = 1, 2
	functionID, functionName, functionSystemName, functionFile = 1, 2, 3, 4
)

// A message is an encoded protocol buffer.
type message []byte

func (m message) number(field uint64, n int64) message {
	if n == 0 {
		return m
	}
	return binary.AppendUvarint(binary.AppendUvarint(m, field<<3), uint64(n))
}

func (m message) bytes(field uint64, body []byte) message {
	const delimited = 2
	return append(binary.AppendUvarint(binary.AppendUvarint(m, field<<3|delimited), uint64(len(body))), body...)
}

// An encoder writes each string, function and location as it is first mentioned.
type encoder struct {
	profile              message
	strings              map[string]int64
	functions, locations map[report.Frame]int64
}

func (p *Profile) encode() []byte {
	e := encoder{strings: map[string]int64{}, functions: map[report.Frame]int64{}, locations: map[report.Frame]int64{}}
	e.text("") // the format wants it first
	for _, name := range p.SampleTypes {
		e.add(profileSampleType, e.valueType(name))
	}
	// The flags tell pprof and profile servers not to look for a binary.
	mapping := message{}.number(mappingID, 1)
	for flag := uint64(mappingHasFunctions); flag <= mappingHasInlineFrames; flag++ {
		mapping = mapping.number(flag, 1)
	}
	e.add(profileMapping, mapping)
	for _, s := range p.Sample {
		e.add(profileSample, e.sample(s))
	}
	var comments []byte
	for _, comment := range p.Comments {
		comments = binary.AppendUvarint(comments, uint64(e.text(comment)))
	}
	e.add(profileComment, comments)
	e.add(profilePeriodType, e.valueType(p.SampleTypes[0]))
	chosen := e.text(p.DefaultSampleType)
	return e.profile.number(profilePeriod, 1).number(profileTime, p.TimeNanos).number(profileDefaultSampleType, chosen)
}

func (e *encoder) add(field uint64, body []byte) { e.profile = e.profile.bytes(field, body) }

func (e *encoder) text(s string) int64 {
	index, ok := e.strings[s]
	if !ok {
		index = int64(len(e.strings))
		e.strings[s] = index
		e.add(profileString, []byte(s))
	}
	return index
}

func (e *encoder) valueType(name string) message {
	return message{}.number(valueTypeName, e.text(name)).number(valueTypeUnit, e.text(units[name]))
}

func (e *encoder) sample(s *Sample) message {
	part := make(message, 0, 128)
	for _, f := range s.Location {
		part = binary.AppendUvarint(part, uint64(e.location(*f)))
	}
	m := make(message, 0, 256).bytes(sampleLocation, part)
	part = part[:0]
	for _, value := range s.Value {
		part = binary.AppendUvarint(part, uint64(value))
	}
	m = m.bytes(sampleValue, part)
	for _, key := range slices.Sorted(maps.Keys(s.Label)) {
		for _, value := range s.Label[key] {
			m = m.bytes(sampleLabel, part[:0].number(labelKey, e.text(key)).number(labelText, e.text(value)))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.NumLabel)) {
		for _, n := range s.NumLabel[key] {
			m = m.bytes(sampleLabel, part[:0].number(labelKey, e.text(key)).number(labelNumber, n).number(labelUnit, e.text(units[key])))
		}
	}
	return m
}

func (e *encoder) location(f report.Frame) int64 {
	id := e.locations[f]
	if id == 0 {
		id = int64(len(e.locations) + 1)
		e.locations[f] = id
		line := message{}.number(lineFunction, e.function(f)).number(lineNumber, int64(f.Line))
		e.add(profileLocation, message{}.number(locationID, id).number(locationMapping, 1).bytes(locationLine, line))
	}
	return id
}

func (e *encoder) function(f report.Frame) int64 {
	f.Line = 0
	id := e.functions[f]
	if id == 0 {
		id = int64(len(e.functions) + 1)
		e.functions[f] = id
		name := e.text(f.Function)
		e.add(profileFunction, message{}.number(functionID, id).number(functionName, name).number(functionSystemName, name).number(functionFile, e.text(f.File)))
	}
	return id
}
