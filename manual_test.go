package admm_test

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	markdownCode    = regexp.MustCompile("(?ms)^```.*?^```|^    [^\n]*|`[^`\n]*`")
	markdownLink    = regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`)
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor     = regexp.MustCompile(`[^\pL\pN _-]`)
)

func readPage(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(text string) (names []string) {
	for _, heading := range markdownHeading.FindAllStringSubmatch(text, -1) {
		names = append(names, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return names
}

func TestManualsLinksLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob("docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("found %d pages: %v", len(pages), err)
	}
	readme := readPage(t, "README.md")
	for _, page := range pages {
		if !strings.Contains(readme, "("+filepath.ToSlash(page)+")") {
			t.Errorf("the README does not list %s", page)
		}
	}
	for _, page := range append(pages, "README.md", "bench/README.md") {
		for _, link := range markdownLink.FindAllStringSubmatch(markdownCode.ReplaceAllString(readPage(t, page), ""), -1) {
			target, anchor := page, link[2]
			if strings.Contains(link[1], "://") {
				continue
			} else if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(readPage(t, target)), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
}

// A package is named by its path, or by the rest of it in a table that is headed by the start.
func TestArchitectureNamesEveryPackage(t *testing.T) {
	named := map[string]bool{".": true, "internal/kernel/gen": true}
	quoted := regexp.MustCompile("`([a-z/]+)`")
	for block := range strings.SplitSeq(readPage(t, "docs/architecture.md"), "\n\n") {
		names, parent := quoted.FindAllStringSubmatch(block, -1), ""
		if strings.HasPrefix(block, "| `") {
			parent = names[0][1]
		}
		for _, name := range names {
			named[parent+name[1]] = true
		}
	}
	for file := range sourceImports(t) {
		if dir := path.Dir(file); !named[dir] && !isWithin(dir, "examples") {
			named[dir] = true
			t.Errorf("docs/architecture.md does not name %s", dir)
		}
	}
}
