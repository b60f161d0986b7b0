module github.com/refleak/refleak/bench

go 1.26.0

require (
	github.com/apache/arrow-go/v18 v18.9.0
	github.com/nats-io/nats-server/v2 v2.15.3
	github.com/refleak/refleak v0.0.0
	github.com/stretchr/testify v1.12.1
	github.com/zeromicro/go-zero v1.11.0
	golang.org/x/sync v0.25.0
	golang.org/x/tools v0.53.0
)

require (
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/fatih/color v1.19.0 // indirect
	github.com/google/pprof v0.0.0-20261118010117-084b33a85f63 // indirect
	github.com/mattn/go-colorable v0.1.15 // indirect
	github.com/mattn/go-isatty v0.0.24 // indirect
	github.com/spaolacci/murmur3 v1.1.0 // indirect
	go.opentelemetry.io/otel v1.46.0 // indirect
	go.opentelemetry.io/otel/trace v1.46.0 // indirect
	go.uber.org/automaxprocs v1.6.0 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
	golang.org/x/mod v0.44.0 // indirect
	golang.org/x/sys v0.50.0 // indirect
)

replace github.com/refleak/refleak => ../
