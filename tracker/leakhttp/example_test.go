package leakhttp_test

import (
	"log"
	"net/http"

	"github.com/refleak/refleak/tracker/leakhttp"
)

func ExampleHandler() {
	mux := http.NewServeMux()
	mux.Handle("/debug/refleak", leakhttp.Handler())
	mux.Handle("/debug/refleak/", leakhttp.Handler())
	log.Fatal(http.ListenAndServe("localhost:6060", mux))
}
