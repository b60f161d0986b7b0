// Package settings parses $REFLEAK.
package settings

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/refleak/refleak/internal/rt/callstack"
)

// MaxDepth is the most frames that a stack may be set to keep.
const MaxDepth = 256

// Settings are the tracker's.
type Settings struct {
	Interval  time.Duration
	Age       time.Duration
	Depth     int
	Sample    int
	LogMisuse bool
	Ignore    *regexp.Regexp
	Out       string
	// Listen is a host and a port, or empty.
	Listen string
	// Quarantine is how many bytes -sanitize may spend on holding released memory back.
	Quarantine int64
}

// Default returns the settings that hold until changed.
func Default() Settings {
	return Settings{Interval: 10 * time.Second, Age: 30 * time.Second, Depth: callstack.DefaultDepth, Sample: 1, Quarantine: 64 << 20}
}

// An Error says which setting is wrong, and how.
type Error struct {
	Item    string
	Unknown bool
	Problem error
}

func (e *Error) Error() string { return e.Item + ": " + e.Problem.Error() }

var errUnknown = errors.New("the settings are interval, age, depth, sample, misuse, quarantine, ignore, out and listen")

// With returns s changed by text, a list such as "interval=30s,sample=100".
func (s Settings) With(text string) (Settings, *Error) {
	var rules []string
	for item := range strings.SplitSeq(text, ",") {
		key, value, hasValue := strings.Cut(item, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if key == "" && !hasValue {
			continue
		}
		err := s.set(key, value, &rules)
		if !hasValue && !errors.Is(err, errUnknown) {
			err = fmt.Errorf("want %s=VALUE", key)
		}
		if err != nil {
			return Settings{}, &Error{Item: strings.TrimSpace(item), Unknown: errors.Is(err, errUnknown), Problem: err}
		}
	}
	return s, nil
}

func (s *Settings) set(key, value string, rules *[]string) (err error) {
	switch key {
	case "interval":
		s.Interval, err = duration(value)
	case "age":
		s.Age, err = duration(value)
	case "depth":
		s.Depth, err = number(value, MaxDepth)
	case "sample":
		s.Sample, err = number(value, 1<<30)
	case "quarantine":
		s.Quarantine, err = size(value)
	case "misuse":
		if s.LogMisuse = value == "log"; !s.LogMisuse && value != "panic" {
			err = errors.New("want panic or log")
		}
	case "ignore":
		if value == "" {
			s.Ignore, *rules = nil, nil
			break
		}
		if _, err = regexp.Compile(value); err == nil {
			*rules = append(*rules, value)
			s.Ignore, err = regexp.Compile(strings.Join(*rules, "|"))
		}
	case "out":
		// Absolute, since the program may change its directory.
		if s.Out = ""; value != "" {
			s.Out, err = filepath.Abs(value)
		}
	case "listen":
		s.Listen, err = address(value)
	default:
		err = errUnknown
	}
	return err
}

// address completes a port that has no host with that of loopback: the reports are for nobody else unless asked.
func address(value string) (string, error) {
	colon := strings.LastIndexByte(value, ':')
	switch _, err := strconv.ParseUint(value[colon+1:], 10, 16); {
	case value == "":
	case err != nil:
		return "", errors.New("want a port such as 6060, or HOST:PORT")
	case colon <= 0:
		return "127.0.0.1:" + value[colon+1:], nil
	}
	return value, nil
}

func duration(value string) (time.Duration, error) {
	d, err := time.ParseDuration(value)
	if err != nil || d < 0 {
		return 0, errors.New("want a duration such as 30s or 5m")
	}
	return d, nil
}

func size(value string) (int64, error) {
	for i, unit := range []string{"KiB", "MiB", "GiB"} {
		if digits, ok := strings.CutSuffix(value, unit); ok {
			if n, err := number(digits, 1<<30); err == nil {
				return int64(n) << (10 * (i + 1)), nil
			}
		}
	}
	return 0, errors.New("want a size such as 512KiB, 64MiB or 1GiB")
}

func number(value string, most int) (int, error) {
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 || n > most {
		return 0, fmt.Errorf("want a whole number from 1 to %d", most)
	}
	return n, nil
}
