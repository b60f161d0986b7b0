// Package handoff carries a program's last report to the refleak command that
// started it. The program's side is built only with the tag [Tag], which that
// command sets.
//
// A program that both imports refleak and has instrumented counts holds two
// copies of this package, and each sends its own message.
package handoff

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/refleak/refleak/internal/report"
)

const (
	// Tag is the build tag that turns the hand-off on.
	Tag = "refleak_handoff"

	dirVariable     = "REFLEAK_HANDOFF"
	ownerVariable   = "REFLEAK_HANDOFF_PID"
	signalsVariable = "REFLEAK_HANDOFF_SIGNALS"

	messagePattern = "*.message"
	// signalsFile grows by a byte for each SIGINT or SIGTERM that reaches the program.
	signalsFile = "signals"
)

// A Message is what one tracker in one process has to say.
type Message struct {
	// Program is the import path of the main package; a test's ends in ".test".
	Program string
	// Report is nil until the program exits in an orderly way.
	Report *report.Report
	// Instrumented lists the packages in the program that were rewritten, or should have been.
	Instrumented []Package
}

// A Package says what was instrumented in one package.
type Package struct {
	Path  string
	Types []string
	Gaps  []string
}

// A Mailbox is the folder in which messages arrive.
type Mailbox string

// Environ returns the variables that make a program use the mailbox. With
// signals, it also reports when SIGINT or SIGTERM ends it.
func (m Mailbox) Environ(signals bool) []string {
	return []string{dirVariable + "=" + string(m), ownerVariable + "=", fmt.Sprint(signalsVariable, "=", signals)}
}

// Messages returns what has arrived.
func (m Mailbox) Messages() ([]Message, error) {
	entries, err := os.ReadDir(string(m))
	if err != nil {
		return nil, err
	}
	var messages []Message
	for _, entry := range entries {
		if ok, _ := filepath.Match(messagePattern, entry.Name()); !ok {
			continue
		}
		data, err := os.ReadFile(filepath.Join(string(m), entry.Name()))
		if err != nil {
			return nil, err
		}
		var message Message
		if err := json.Unmarshal(data, &message); err != nil {
			return nil, fmt.Errorf("a program's report was cut short: %w", err)
		}
		messages = append(messages, message)
	}
	return messages, nil
}

// Signals returns how many times SIGINT or SIGTERM has reached the program.
func (m Mailbox) Signals() int64 {
	info, err := os.Stat(filepath.Join(string(m), signalsFile))
	if err != nil {
		return 0
	}
	return info.Size()
}
