package handoff

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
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

// A Mailbox is the folder in which messages arrive.
type Mailbox string

// Environ returns the variables that make a program use the mailbox. With
// signals, it also reports when SIGINT or SIGTERM ends it.
func (m Mailbox) Environ(signals bool) []string {
	return []string{dirVariable + "=" + string(m), ownerVariable + "=", fmt.Sprint(signalsVariable, "=", signals)}
}

// Awaited reports whether the refleak command will get this process's last report, and print it.
func Awaited() bool { return os.Getenv(ownerVariable) == strconv.Itoa(os.Getpid()) }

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
