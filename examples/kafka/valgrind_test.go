package kafka_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/examples/kafka"
	"github.com/refleak/refleak/internal/testenv/testtool"
)

// heapFault matches valgrind's complaints about memory from malloc. It also
// complains about goroutine stacks, which it does not understand.
var heapFault = regexp.MustCompile(`(?m)^.*(block of size [\d,]+ free'd|bytes (before|after) a block|Invalid free|are definitely lost).*$`)

// AddressSanitizer would not do: it sees nothing inside a librdkafka that was built without it.
func TestReleasesAreCleanUnderValgrind(t *testing.T) {
	testtool.Find(t, "valgrind")
	t.Parallel()
	program := filepath.Join(t.TempDir(), "kafka.test")
	out, err := exec.Command("go", "test", "-c", "-o", program).CombinedOutput()
	require.NoError(t, err, "%s", out)

	memcheck := func(tests string) (faults []string, err error) {
		cmd := exec.Command("valgrind", "--fair-sched=yes", "--undef-value-errors=no", "--error-limit=no",
			"--leak-check=full", "--show-leak-kinds=definite", program, "-test.run", tests)
		cmd.Env = append(os.Environ(), "GODEBUG=asyncpreemptoff=1", "KAFKA_PLANT_FAULT=1")
		out, err := cmd.CombinedOutput()
		return heapFault.FindAllString(string(out), -1), err
	}
	faults, err := memcheck("TestEveryOrderOfRelease|TestReportMayPutTheLastReference|TestBadNames|TestConfIsCopied")
	require.NoError(t, err)
	assert.Empty(t, faults)

	faults, _ = memcheck("TestWrongOrder")
	assert.NotEmpty(t, faults, "valgrind missed a topic that outlived its client")
}

// TestWrongOrder shows that the test above can fail.
func TestWrongOrder(t *testing.T) {
	if os.Getenv("KAFKA_PLANT_FAULT") == "" {
		t.Skip("corrupts memory; runs only under valgrind")
	}
	conf := newConf(t, func(kafka.Delivery) {})
	defer conf.Put()
	producer, err := kafka.NewProducer(conf.Value())
	require.NoError(t, err)
	topic, err := producer.Value().NewTopic("events", nil)
	producer.Put()
	require.NoError(t, err)
	kafka.LetGoOfProducer(topic.Value())
	topic.Put()
}
