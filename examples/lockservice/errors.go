package lockservice

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/refleak/refleak/examples/lockservice/internal/table"
)

// Errors that a [Client] returns; test for them with errors.Is.
var (
	ErrUnknownLock = table.ErrUnknownLock
	ErrNotHolder   = table.ErrNotHolder
	ErrStale       = table.ErrStale
	ErrClosed      = table.ErrClosed
	ErrBadName     = fmt.Errorf("the names of a lock and a client must be 1 to %d bytes of UTF-8", maxName)
)

var wireCodes = map[codes.Code]error{
	codes.NotFound:           ErrUnknownLock,
	codes.PermissionDenied:   ErrNotHolder,
	codes.FailedPrecondition: ErrStale,
	codes.Aborted:            ErrClosed,
	codes.InvalidArgument:    ErrBadName,
	codes.Canceled:           context.Canceled,
	codes.DeadlineExceeded:   context.DeadlineExceeded,
}

func toWire(err error) error {
	for code, known := range wireCodes {
		if errors.Is(err, known) {
			return status.Error(code, err.Error())
		}
	}
	return err
}

// fromWire turns the result of the call named op into the caller's error.
func fromWire(op, lock string, err error) error {
	if err == nil {
		return nil
	}
	if known, ok := wireCodes[status.Code(err)]; ok {
		err = known
	}
	return fmt.Errorf("%s %q: %w", op, lock, err)
}
