package compatibility_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestCHeaderIsCompatible(t *testing.T) {
	header := readFile(t, *sourceDirectory, "cmd/libadmm/admm.h")
	header = regexp.MustCompile(`(?ms)/\*.*?\*/|//[^\n]*|^#[^\n]*`).ReplaceAllString(header, " ")
	header = strings.Join(strings.Fields(header), " ")
	var entries []string
	for _, match := range regexp.MustCompile(`enum [\w ]*\{(.*?)\}`).FindAllStringSubmatch(header, -1) {
		value := 0
		for enumerator := range strings.SplitSeq(strings.Trim(match[1], ", "), ", ") {
			name, literal, isExplicit := strings.Cut(enumerator, " = ")
			if isExplicit {
				var err error
				value, err = strconv.Atoi(literal)
				checkError(t, err)
			}
			entries = append(entries, fmt.Sprintf("enum %s: %d", name, value))
			value++
		}
	}
	for _, match := range regexp.MustCompile(`typedef struct \w* ?\{(.*?)\} (\w+);`).FindAllStringSubmatch(header, -1) {
		entries = append(entries, listStructFields(t, match[2], match[1])...)
	}
	for _, match := range regexp.MustCompile(`typedef [\w *]+?(\w+);`).FindAllStringSubmatch(header, -1) {
		entries = append(entries, "type "+match[1]+": "+match[0])
	}
	for _, match := range regexp.MustCompile(`\w[\w *]*?(admm_\w+)\(.*?\);`).FindAllStringSubmatch(header, -1) {
		entries = append(entries, "function "+match[1]+": "+match[0])
	}
	checkSnapshot(t, "header.txt", entries)
}

// listStructFields includes each field's index, because the order of the fields is part of the ABI.
func listStructFields(t *testing.T, structName, body string) []string {
	t.Helper()
	pattern := regexp.MustCompile(`^([\w ]+) (\**\w+(?:\[\w+\])?(?:, .*)?)$`)
	var entries []string
	for declaration := range strings.SplitSeq(strings.Trim(body, "; "), "; ") {
		match := pattern.FindStringSubmatch(declaration)
		if match == nil {
			t.Fatalf("cannot parse the declaration %q in struct %s", declaration, structName)
		}
		for declarator := range strings.SplitSeq(match[2], ", ") {
			item := fmt.Sprintf("struct %s field %02d", structName, len(entries))
			entries = append(entries, item+": "+match[1]+" "+declarator)
		}
	}
	return entries
}
