// Package lockpb is the lock service's wire protocol.
package lockpb

//go:generate protoc --go_out=paths=source_relative:. --go-grpc_out=paths=source_relative:. lock.proto
