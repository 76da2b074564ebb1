package report

import (
	"strings"
	"testing"
)

func TestPageShowsUsersTextAsText(t *testing.T) {
	const text, escaped = "<b>a & b</b>", "&lt;b&gt;a &amp; b&lt;/b&gt;"
	for name, page := range map[string]Page{
		"title":   {Title: text, Subject: text},
		"status":  {Status: text, Notes: []string{text}},
		"figure":  {Figures: []Figure{{text, text}}},
		"chart":   {Charts: []Chart{{Caption: text, Series: []Series{{Name: text, Y: []float64{1, 2}}}}}},
		"picture": {Pictures: []Picture{{Title: text, PNG: []byte{1}}}},
		"table":   {Tables: []Table{{Header: []string{text}, Rows: [][]string{{text}}}}},
	} {
		html, err := page.HTML()
		if err != nil || strings.Contains(string(html), "<b>") || strings.Count(string(html), escaped) < 2 {
			t.Errorf("%s: %v in\n%s", name, err, html)
		}
	}
}

func TestPageHoldsItsChartsAndPictures(t *testing.T) {
	html, err := Page{Unsolved: true, Status: "No.", Charts: []Chart{{}}, Pictures: []Picture{{PNG: []byte("abc")}}}.HTML()
	for _, want := range []string{"<figure><svg ", `src="data:image/png;base64,YWJj"`, `class="status unsolved"`} {
		if err != nil || !strings.Contains(string(html), want) {
			t.Errorf("no %s in the page: %v", want, err)
		}
	}
	if _, err := (Page{Charts: []Chart{{Series: []Series{{X: []float64{1}}}}}}).HTML(); err == nil {
		t.Error("a faulty chart was drawn")
	}
}
