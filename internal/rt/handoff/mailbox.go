package handoff

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
)

const (
	// Tag is the build tag that turns the hand-off on.
	Tag = "refleak_handoff"

	dirVariable   = "REFLEAK_HANDOFF"
	ownerVariable = "REFLEAK_HANDOFF_PID"

	messagePattern = "*.message"
	// signalsFile grows by a byte for each SIGINT or SIGTERM that reaches the program.
	signalsFile = "signals"
)

// A Mailbox is the folder in which messages arrive.
type Mailbox string

// Environ returns the variables that make a program use the mailbox.
func (m Mailbox) Environ() []string {
	return []string{dirVariable + "=" + string(m), ownerVariable + "="}
}

// Awaited reports whether the refleak command will get this process's last report, and print it.
func Awaited() bool { return os.Getenv(ownerVariable) == strconv.Itoa(os.Getpid()) }

// Messages returns what has arrived.
func (m Mailbox) Messages() ([]Message, error) { return m.MessagesFrom("") }

// MessagesFrom returns what has arrived from one program, or from all if that is empty.
func (m Mailbox) MessagesFrom(program string) ([]Message, error) {
	entries, err := os.ReadDir(string(m))
	if err != nil {
		return nil, err
	}
	var messages []Message
	for _, entry := range entries {
		if ok, _ := filepath.Match(messagePattern, entry.Name()); !ok {
			continue
		}
		file, err := os.Open(filepath.Join(string(m), entry.Name()))
		if err != nil {
			return nil, err
		}
		var message Message
		isWanted := func() bool { return program == "" || message.Program == program }
		// A part that was cut short adds nothing, which leaves the message of a program that was killed.
		for parts := json.NewDecoder(file); parts.Decode(&message) == nil && isWanted(); {
		}
		_ = file.Close() // it was only read
		if message.Program != "" && isWanted() {
			messages = append(messages, message)
		}
	}
	return messages, nil
}

// NoteSignal says that SIGINT or SIGTERM has reached the program.
func (m Mailbox) NoteSignal() {
	if file, err := os.OpenFile(filepath.Join(string(m), signalsFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_, _ = file.WriteString(".") // failing that, the command sends the signal again
		_ = file.Close()
	}
}

// Signals returns how many times SIGINT or SIGTERM has reached the program.
func (m Mailbox) Signals() int64 {
	info, err := os.Stat(filepath.Join(string(m), signalsFile))
	if err != nil {
		return 0
	}
	return info.Size()
}
