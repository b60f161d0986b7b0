//go:build linux

package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"go/format"
	"html/template"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

var workloads = map[string]func(){
	"JSON": encodeAndDecode, "gzip": compress, "HTTP": serve, "maps": countAndSort, "templates": render, "gofmt": reformat, "logging": logLines,
}

type order struct {
	ID       int
	Customer string
	Items    []string
	Total    float64
	Notes    map[string]string
}

func orders(n int) []order {
	random := rand.New(rand.NewPCG(1, 2))
	all := make([]order, n)
	for i := range all {
		word := func() string { return fmt.Sprintf("item-%x", random.IntN(5000)) }
		all[i] = order{i, "customer <" + word() + ">", []string{word(), word(), word()}, float64(random.IntN(1e5)) / 100, map[string]string{"gift": word()}}
	}
	return all
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func encodeAndDecode() {
	all := orders(100)
	for range 600 {
		var decoded []order
		check(json.Unmarshal(must(json.Marshal(all)), &decoded))
	}
}

func compress() {
	text := must(json.Marshal(orders(2000)))
	writers := sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
	for range 30 {
		var packed bytes.Buffer
		w := writers.Get().(*gzip.Writer)
		w.Reset(&packed)
		must(w.Write(text))
		check(w.Close())
		writers.Put(w)
		must(io.Copy(io.Discard, must(gzip.NewReader(&packed))))
	}
}

func serve() {
	body := must(json.Marshal(orders(20)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { must(w.Write(body)) }))
	defer server.Close()
	for range 6000 {
		response := must(server.Client().Get(server.URL + "/orders?page=2"))
		must(io.Copy(io.Discard, response.Body))
		check(response.Body.Close())
	}
}

func countAndSort() {
	all := orders(20000)
	for range 20 {
		counts := map[string]int{}
		for _, o := range all {
			for _, item := range o.Items {
				counts[item]++
			}
		}
		_ = slices.Sorted(maps.Keys(counts))
		slices.SortFunc(slices.Clone(all), func(a, b order) int { return strings.Compare(a.Customer, b.Customer) })
	}
}

func render() {
	page := template.Must(template.New("").Parse(`{{range .}}<a href="/o/{{.ID}}">{{.Customer}}</a>{{range .Items}}<li>{{.}}{{end}}{{printf "%.2f" .Total}}{{end}}`))
	all := orders(100)
	for range 300 {
		check(page.Execute(io.Discard, all))
	}
}

func reformat() {
	source := []byte("package p\n")
	for _, o := range orders(300) {
		source = fmt.Appendf(source, "// %s\nfunc f%d(a,b int)(any,error){if a<b{return g(a+b*2)};for i:=range a{b+=i};return %#v,nil}\n", o.Customer, o.ID, o)
	}
	for range 20 {
		must(format.Source(source))
	}
}

// logLines does little else than get from pools and put back.
func logLines() {
	logger, all := slog.New(slog.NewJSONHandler(io.Discard, nil)), orders(1000)
	for i := range 250000 {
		o := &all[i%len(all)]
		logger.Info(fmt.Sprintf("order %d", o.ID), "customer", o.Customer, "total", o.Total)
	}
}
