package csv

import (
	"bytes"
	reference "encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/table"
)

// cells returns the header and the rows as text.
func cells(t *table.Table) [][]string {
	rows := [][]string{t.Names()}
	for i := range t.Rows {
		row := make([]string, len(t.Columns))
		for j := range row {
			row[j] = t.Columns[j].Text(i)
		}
		rows = append(rows, row)
	}
	return rows
}

func mustRead(t *testing.T, text string, options Options) (*table.Table, string) {
	t.Helper()
	got, notes, err := Read(strings.NewReader(text), "t.csv", options)
	if err != nil {
		t.Fatal(err)
	}
	return got, strings.Join(notes, "\n")
}

const clean = "x,town,y\n1.5,Zürich,-2\n20,Le Mans,0.25\n3,Bern,4\n"

func TestSavedFormsGiveTheCleanTable(t *testing.T) {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replace(",", "\t", "\n", "\r\n"))
	want := [][]string{{"x", "town", "y"}, {"1.5", "Zürich", "-2"}, {"20", "Le Mans", "0.25"}, {"3", "Bern", "4"}}
	for name, text := range map[string]string{
		"clean":               clean,
		"tabs":                replace(",", "\t"),
		"bars":                replace(",", "|"),
		"semicolons":          replace(",", ";"),
		"decimal commas":      replace(",", ";", ".", ","),
		"quoted commas":       replace("1.5", `"1,5"`, "0.25", `"0,25"`),
		"CRLF":                replace("\n", "\r\n"),
		"CR":                  replace("\n", "\r"),
		"no last line end":    strings.TrimSpace(clean),
		"BOM":                 "\ufeff" + clean,
		"UTF-16":              utf16,
		"blank rows":          "\n" + replace("\n", "\n\n , ,\n"),
		"title":               "Rents, by town\n\n" + clean,
		"padded title":        "Rents,,\nSaved:,today,\n,,\n" + clean,
		"title with commas":   "Rents, 2024, all\nBy town, year, kind\n" + replace(",", ";", ".", ","),
		"sep":                 "sep=;\n" + replace(",", ";"),
		"trailing separators": replace("\n", ",,\n"),
		"trailing in rows":    replace("2\n", "2,\n", "5\n", "5,\n", "4\n", "4,\n"),
		"trailing in header":  replace("y\n", "y,\n"),
		"spaces":              replace(",", " ,\u00a0 "),
		"quotes":              `"` + strings.TrimSuffix(replace(",", `", "`, "\n", "\"\n\""), `"`),
		"other spellings":     replace("20", "+2E1", "0.25", ".250", "-2", "−2"),
	} {
		t.Run(name, func(t *testing.T) {
			got, _, err := Read(iotest.OneByteReader(strings.NewReader(text)), "t.csv", Options{})
			if err != nil {
				t.Fatal(err)
			}
			if !reflect.DeepEqual(cells(got), want) || got.Columns[0].Codes != nil || got.Columns[2].Codes != nil {
				t.Errorf("got %q", cells(got))
			}
		})
	}
}

func TestParticularTables(t *testing.T) {
	for text, want := range map[string]string{
		"y\n1\n\"\"\n2\n\n":            `[["y"] ["1"] [""] ["2"]]`,
		",y\n0,5\n1,6\n":               `[["(column 1)" "y"] ["0" "5"] ["1" "6"]]`,
		`"a";"b"` + "\n" + `"r";1;2`:   `[["(column 1)" "a" "b"] ["r" "1" "2"]]`,
		"0,1\n5,6\n":                   `[["0" "1"] ["5" "6"]]`,
		"a,b\n5\" disk,NA\n":           `[["a" "b"] ["5\" disk" ""]]`,
		"a,b\nx;y,1\nz;w,2\n":          `[["a" "b"] ["x;y" "1"] ["z;w" "2"]]`,
		"a;b\n1,234;5\n":               `[["a" "b"] ["1.234" "5"]]`,
		"a;b\n1.234;0.5\n":             `[["a" "b"] ["1.234" "0.5"]]`,
		"a,b,c\n1,,\n2,,\n3,4,5\n":     `[["a" "b" "c"] ["1" "" ""] ["2" "" ""] ["3" "4" "5"]]`,
		"price, net;n\n1,5;2\n2,5;3\n": `[["price, net" "n"] ["1.5" "2"] ["2.5" "3"]]`,
		"Rents\na,b\n1,2\n3,4\n":       `[["a" "b"] ["1" "2"] ["3" "4"]]`,
	} {
		if got, _ := mustRead(t, text, Options{}); fmt.Sprintf("%q", cells(got)) != want {
			t.Errorf("%q gave %q", text, cells(got))
		}
	}
}

func TestErrorsNameTheLocationAndCause(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                      "t.csv: the file is empty",
		"a,b\n":                    "no rows",
		"1.5,2\n3,4\n":             "t.csv:1: the first row holds only numbers",
		"a,b,a\n1,2,3\n":           `t.csv:1: columns 1 and 3 are both named "a"`,
		"a,b\n1,2\n3\n":            "t.csv:3: the row ends after 1 of the header's 2 cells",
		"a,b\n\"x\ny\",2\n1,2,3\n": "t.csv:4: the row has more cells",
		"a,b\nr1,1,2\nr2,3,4\n":    "t.csv:2: the row has more cells",
		"y\n1,5\n2,5\n":            "t.csv:2: the row has more cells",
		"a,b\n1,2\n3,\"x\n4,5\n":   `t.csv:3: column "b": the cell's quote is never closed`,
		"a,b\n1,2\n\"x\"y,2\n":     `t.csv:3: column "a": text follows`,
		"a,b\nZ\xfcrich,2\n":       `t.csv:2: column "a": "Z\xfcrich" is not UTF-8`,
		"a\x00,\x00b\x00\n\x00":    "UTF-16 without a byte order mark",
		"a;b\n1,5;1\n2.5;1\n":      `t.csv:3: column "a": "2.5" has another decimal mark than "1,5" on line 2`,
		"a;b\n950;1,5\n1.200;2\n":  `t.csv:3: column "a": the "." in "1.200" may mark decimals or thousands`,
		"a\tb\n1,200\t1\n":         "may mark decimals or thousands",
		"a,b\n\"1,200\",0.5\n":     "may mark decimals or thousands",
	} {
		_, _, err := Read(strings.NewReader(text), "t.csv", Options{})
		if !errors.Is(err, admm.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}

func TestWarningsReportTitlesBlanksAndTotals(t *testing.T) {
	_, notes := mustRead(t, "Sales\nwho,n,m\na,1,2\nb,2,2\n,,\nc,3,1\nd,4,1\nTotal,10,6\n", Options{})
	for _, want := range []string{"t.csv:2: this line is the header", "(1 of them)", "t.csv:8: this row looks like the total"} {
		if !strings.Contains(notes, want) {
			t.Errorf("%q lacks %q", notes, want)
		}
	}
	if _, notes := mustRead(t, clean+"4,Bern,1\n5,Bern,2\n", Options{}); notes != "" {
		t.Errorf("a clean file gave %q", notes)
	}
}

func TestTextKeepsSpellingsAndSkipReadsNothing(t *testing.T) {
	got, _ := mustRead(t, "id;junk;x\n007;\xff;1\n1,50;1.200;2\n",
		Options{Text: []string{"ID", "absent"}, Skip: []string{"junk"}})
	if want := `[["id" "junk" "x"] ["007" "" "1"] ["1,50" "" "2"]]`; fmt.Sprintf("%q", cells(got)) != want || got.Columns[0].Number(1) != 1.5 {
		t.Errorf("got %q", cells(got))
	}
}

// randomTable spans several blocks. Its third column has no word until late, and its fourth no number.
func randomTable(separator rune, crlf bool) string {
	const rows = 40_000
	rng := rand.New(rand.NewPCG(1, uint64(separator)))
	words := []string{"a", `say "hi"`, "x,y;z\tw", "two\nlines", "\"\n\"", "é", ""}
	var text strings.Builder
	w := reference.NewWriter(&text)
	w.Comma, w.UseCRLF = separator, crlf
	_ = w.Write([]string{"x", "word", "late word", "late number"})
	for i := range rows {
		row := []string{strconv.FormatFloat(rng.NormFloat64(), 'g', -1, 64), words[rng.IntN(len(words))], strconv.Itoa(i), "none"}
		if i > rows*3/4 {
			row[2], row[3] = row[3], row[2]
		}
		_ = w.Write(row)
	}
	w.Flush()
	return text.String()
}

func TestAgreesWithEncodingCSVAtAnyThreadCount(t *testing.T) {
	for k, separator := range ",;\t" {
		text := randomTable(separator, k == 1)
		slow := reference.NewReader(strings.NewReader(text))
		slow.Comma = separator
		var want [][]string
		var lines []int
		for row, err := slow.Read(); err == nil; row, err = slow.Read() {
			line, _ := slow.FieldPos(0)
			want, lines = append(want, row), append(lines, line)
		}
		var first *table.Table
		for _, threads := range []int{1, 2, 7} {
			got, _ := mustRead(t, text, Options{Threads: threads})
			if first == nil {
				first = got
			}
			if len(text) < 2*input.BlockSize || !reflect.DeepEqual(cells(got), want) ||
				!slices.Equal(got.Columns[1].Levels, first.Columns[1].Levels) {
				t.Fatalf("%q on %d threads differs", separator, threads)
			}
			for i := range got.Rows {
				if line := got.Place(i, "").Line; line != lines[i+1] {
					t.Fatalf("row %d is on line %d, want %d", i, line, lines[i+1])
				}
			}
		}
	}
}

func TestTheFirstErrorWinsAtAnyThreadCount(t *testing.T) {
	good := strings.Repeat("1.5,2.5\n", 150_000)
	for _, threads := range []int{1, 3, 8} {
		_, _, err := Read(strings.NewReader("a,b\n"+good+"1\n"+good+"1,2,3\n"), "t.csv", Options{Threads: threads})
		if err == nil || !strings.HasPrefix(err.Error(), "t.csv:150002: ") {
			t.Errorf("%d threads gave %v", threads, err)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte("1,2\n"), 1+len(p)/4)), nil
}

func TestAnOpenQuoteIsRejectedAtTheLimit(t *testing.T) {
	_, _, err := Read(io.MultiReader(strings.NewReader("a,b\n1,2\n\""), endless{}), "t.csv", Options{})
	if err == nil || !strings.Contains(err.Error(), "t.csv:3: the row is longer than the limit") {
		t.Error(err)
	}
}

func TestAFailureToReadIsNotBadInput(t *testing.T) {
	broken := errors.New("disk")
	for _, rows := range []int{1, 500_000} {
		source := io.MultiReader(strings.NewReader("a,b\n"+strings.Repeat("1,2\n", rows)), iotest.ErrReader(broken))
		if _, _, err := Read(source, "t.csv", Options{Threads: 4}); !errors.Is(err, broken) {
			t.Errorf("%d rows gave %v", rows, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{clean, "sep=;\nT\na;b\n1,5;\"x\"\"\n\"\n", "y\n\"\"\n", ",a,\n1,NA,\r\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, _, err := Read(strings.NewReader(text), "t.csv", Options{Text: []string{"b"}})
		if err == nil {
			cells(got)
			_, err = table.Learn(got, table.Options{Target: "y", Missing: table.Impute})
		}
		if err != nil && !errors.Is(err, admm.ErrInvalid) {
			t.Fatal(err)
		}
	})
}

// FuzzCompleteRowsLength checks that blocks are cut only where the scanner ends a row.
func FuzzCompleteRowsLength(f *testing.F) {
	f.Add("a, \"b\n\"\"\",c\n5\" x,\"\n", uint8(14))
	f.Fuzz(func(t *testing.T, text string, length uint8) {
		s := scanner{text: []byte(text + "\n"), separator: ','}
		prefix, want := min(int(length), len(s.text)), 0
		for s.at < prefix {
			_, last, err := s.cell()
			if err != nil {
				return
			}
			if last && s.at <= prefix {
				want = s.at
			}
		}
		if got := completeRowsLength(s.text[:prefix], ','); got != want {
			t.Fatalf("cut at %d, want %d", got, want)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	const rows, columns = 10_000, 200
	for _, digits := range []int{6, 17} {
		rng := rand.New(rand.NewPCG(1, 2))
		var text []byte
		for k := range (1 + rows) * columns {
			if k < columns {
				text = fmt.Appendf(text, "x%d,", k)
			} else {
				text = append(strconv.AppendFloat(text, rng.NormFloat64(), 'g', digits, 64), ',')
			}
			if k%columns == columns-1 {
				text[len(text)-1] = '\n'
			}
		}
		b.Run(fmt.Sprint(digits, " digits"), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, _, err := Read(bytes.NewReader(text), "t.csv", Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
