package main

import (
	"bytes"
	"context"
	"fmt"
	"html"
	"image"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// measure runs in the page that frames the reports, since they have no script. It lists
// what failed to draw or does not fit, and counts the charts and pictures that are sound.
const measure = `<script>onload = () => {
  const errors = []; let drawn = 0;
  for (const frame of document.querySelectorAll('iframe')) {
    const page = frame.contentDocument, fail = what => errors.push(frame.title + ' at ' + frame.width + ': ' + what);
    if (page.documentElement.scrollWidth > frame.width) fail('the page scrolls sideways');
    for (const img of page.images) img.naturalWidth > 0 && img.height > 0 ? drawn++ : fail(img.alt + ' is empty');
    for (const svg of page.querySelectorAll('svg')) {
      const box = svg.getBoundingClientRect(), lines = [...svg.querySelectorAll('polyline[stroke-width="2"], path')];
      box.width > 250 && lines.length > 0 ? drawn++ : fail(svg.firstElementChild.textContent + ' is empty');
      for (const part of svg.querySelectorAll('text, polyline, polygon, path')) {
        const r = part.getBoundingClientRect();
        if (r.left < box.left - 1 || r.right > box.right + 1 || r.top < box.top - 1 || r.bottom > box.bottom + 1) fail(part.outerHTML.slice(0, 200) + ' sticks out');
      }
    }
  }
  document.body.textContent = 'drawn ' + drawn + ', errors [' + errors.join('; ') + ']';
}</script>`

// saveInDirectory writes content to the file name in directory, and returns its path.
func saveInDirectory(t *testing.T, directory, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(directory, name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// generateReports returns the page of each command, and of each termination status of admm solve.
func generateReports(t *testing.T, directory string) map[string]string {
	const portfolio, flats, chain = "../../examples/portfolio.lp", "../../examples/flats.csv", "../../examples/supply-chain/"
	long := strings.Repeat("long", 40)
	clash := saveInDirectory(t, directory, "clash.lp", []byte("min x\nst "+long+": x + y >= 3\n b: x + 2 y <= 1\nend"))
	encoded, err := encodePNG(image.NewGray(image.Rect(0, 0, 8, 8)))
	if err != nil {
		t.Fatal(err)
	}
	pages := map[string]string{}
	for name, args := range map[string][]string{
		"optimal":    {"solve", portfolio},
		"cut short":  {"solve", portfolio, "--method", "admm", "--max-iter", "2"},
		"infeasible": {"solve", clash},
		"soft":       {"solve", clash, "--soft", "*=1"},
		"unbounded":  {"solve", saveInDirectory(t, directory, "ray.lp", []byte("max x\nst x - y <= 1\nend"))},
		"fit":        {"fit", flats, "--target", "rent"},
		"series": {
			"denoise", saveInDirectory(t, directory, "series.csv", []byte("y\n1\n3\n2\n5\n4\n")), "--lambda", "1",
		},
		"image":  {"denoise", saveInDirectory(t, directory, "grey.png", encoded), "--lambda", "0.1"},
		"couple": {"couple", chain + "factory.lp", chain + "carrier.lp", chain + "shops.lp"},
	} {
		var log bytes.Buffer
		path := filepath.Join(directory, name+".html")
		run(t.Context(), append(args, "--report", path), &console{io.Discard, &log})
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatalf("%s: %v\n%s", name, err, &log)
		}
		pages[name] = string(page)
	}
	return pages
}

func TestReportsDrawInABrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	if testing.Short() {
		t.Skip("a browser takes seconds to start")
	}
	directory, figures := t.TempDir(), 0
	// The one deliberate error shows that the console output is captured.
	frames := `<!doctype html><meta charset="utf-8"><svg><polyline points="control"/></svg>` + measure
	for name, page := range generateReports(t, directory) {
		for _, width := range []int{375, 1280} {
			frames += fmt.Sprintf(`<iframe title="%s" width="%d" height="800" srcdoc="%s"></iframe>`, name, width, html.EscapeString(page))
			figures += strings.Count(page, "<figure>")
		}
	}
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--user-data-dir=" + filepath.Join(directory, "profile"), "--enable-logging=stderr", "--dump-dom"}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it does not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var log bytes.Buffer
	browser := exec.CommandContext(ctx, chromium,
		append(args, saveInDirectory(t, directory, "frames.html", []byte(frames)))...)
	browser.Stderr = &log
	dom, err := browser.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &log)
	}
	if want := fmt.Sprintf("drawn %d, errors []", figures); figures == 0 || !bytes.Contains(dom, []byte(want)) {
		t.Errorf("want %s in\n%.3000s", want, dom)
	}
	if messages := regexp.MustCompile(`CONSOLE.*`).FindAllString(log.String(), -1); len(messages) != 1 || !strings.Contains(messages[0], "control") {
		t.Errorf("the console has %q; want only the control's error", messages)
	}
}
