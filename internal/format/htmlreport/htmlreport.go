// Package htmlreport writes a report as one self-contained web page.
package htmlreport

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/refleak/refleak/internal/rt/report"
)

var (
	//go:embed page.html
	body string
	//go:embed page.css
	style string
	//go:embed common.js
	commonScript string
	//go:embed charts.js
	chartsScript string
	//go:embed flame.js
	flameScript string
	//go:embed detail.js
	detailScript string
	//go:embed sites.js
	sitesScript string
)

// The policy lets the page run its own script and load nothing. html/template
// is not used, since its reflection would stop the linker from pruning methods
// in every service that imports leakhttp.
const head = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'sha256-%s'; script-src 'sha256-%s'">
<link rel="icon" href="data:,">
<title>refleak: %s</title>
<style>%s</style>
<body>
<pre id="plain">%s</pre>
%s<script type="application/json" id="data">`

// plainSites is how many sites are also written as text, for viewers that block scripts.
const plainSites = 200

// Write writes the page for r. The timeline, which may be nil, adds growth over time.
func Write(w io.Writer, r report.Report, timeline *Timeline) error {
	p := newPage(r, timeline)
	script := lineFeeds("'use strict';\n" + commonScript + chartsScript + flameScript + detailScript + sitesScript)
	css := lineFeeds(style)
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, head, hash(css), hash(script), html.EscapeString(p.Headline), css, html.EscapeString(plain(r, p.Headline)), body)
	// The encoder escapes <, > and &, so no string can end the script element.
	if err := json.NewEncoder(out).Encode(p); err != nil {
		return err
	}
	fmt.Fprintf(out, "</script>\n<script>%s</script>\n</html>\n", script)
	return out.Flush()
}

func plain(r report.Report, headline string) string {
	if len(r.Sites) <= plainSites {
		return r.String()
	}
	r.Sites = r.Sites[:plainSites]
	_, sites, _ := strings.Cut(r.String(), "\n")
	return fmt.Sprintf("refleak: %s\nThese are the first %d sites; allow scripts to see them all.\n%s", headline, plainSites, sites)
}

// lineFeeds undoes a checkout's CRLF, as a browser does before it checks a hash.
func lineFeeds(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

func hash(s string) string {
	sum := sha256.Sum256([]byte(s))
	return base64.StdEncoding.EncodeToString(sum[:])
}
