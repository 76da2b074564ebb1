package output

import (
	"fmt"

	"github.com/admm/admm/internal/report"
)

// A page stays small with this many rows in a table.
const maxReportRows = 200

// ReportTable holds the first of count rows, and says if there are more.
func ReportTable(title string, header []string, count int, cells func(k int) []string) report.Table {
	table := report.Table{Title: title, Header: header}
	for k := range min(count, maxReportRows) {
		table.Rows = append(table.Rows, cells(k))
	}
	if count > maxReportRows {
		table.Caption = fmt.Sprintf("The first %d of %d; --json or -o gives every value. ", maxReportRows, count)
	} else if table.Boxed() {
		table.Caption = fmt.Sprintf("Scroll to see all %d. ", count)
	}
	return table
}
