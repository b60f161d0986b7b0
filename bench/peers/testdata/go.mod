module example.com/programs

go 1.26.0

require (
	github.com/apache/arrow-go/v18 v18.9.0
	go.uber.org/goleak v1.3.0
)

require golang.org/x/sys v0.49.0 // indirect
