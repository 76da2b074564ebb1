package compatibility_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	pythonComment    = regexp.MustCompile(`(?s)""".*?"""|#[^\n]*`)
	pythonDefinition = regexp.MustCompile(`^(?:def |class )?(\w+)`)
	pythonFunction   = regexp.MustCompile(`^def (\w+)\((.*)\)(?: -> .*)?:$`)
	pythonClass      = regexp.MustCompile(`^class \w+\((.*)\):$`)
	pythonVariable   = regexp.MustCompile(`^(\**\w+)(?:: (.*?))?(?: ?= ?(.*))?$`)
	pythonString     = regexp.MustCompile(`"([^"]*)"`)
	pythonUnpack     = regexp.MustCompile(`^Unpack\[(\w+)\]$`)
	// By scikit-learn's convention, a fitted attribute ends in an underscore.
	fittedAttribute = regexp.MustCompile(`self\.([a-z]\w*_)\b`)
)

// pythonBlock is a top-level statement. The lines of its body keep their indentation.
type pythonBlock struct {
	decorators, header string
	body               []string
}

// pythonPackage indexes the top-level statements of all modules by the name that they define.
type pythonPackage map[string]*pythonBlock

func TestPythonAPIIsCompatible(t *testing.T) {
	directory := filepath.Join(*sourceDirectory, "python/admm_go")
	paths, err := filepath.Glob(filepath.Join(directory, "*.py"))
	checkError(t, err)
	definitions := pythonPackage{}
	for _, path := range paths {
		definitions.parseModule(readFile(t, path))
	}
	// The public names are the strings in __all__ and in the table of lazy imports.
	var entries []string
	source := pythonComment.ReplaceAllString(readFile(t, directory, "__init__.py"), "")
	for _, match := range pythonString.FindAllStringSubmatch(source, -1) {
		name := match[1]
		block := definitions[name]
		if block == nil {
			continue
		}
		entries = append(entries, name)
		switch {
		case strings.HasPrefix(block.header, "def "):
			entries = append(entries, definitions.listParameters(name, block.header)...)
		case strings.HasPrefix(block.header, "class "):
			entries = append(entries, definitions.listMembers(name, block, new(0))...)
		default:
			entries = append(entries, listLiterals(name, block.header)...)
		}
	}
	checkSnapshot(t, "python.txt", entries)
}

// splitOutsideBrackets splits text at each separator that is outside all brackets and strings.
func splitOutsideBrackets(text string, separator rune) []string {
	var parts []string
	depth, start, inString := 0, 0, false
	for index, character := range text {
		switch {
		case character == '"':
			inString = !inString
		case inString:
		case strings.ContainsRune("([{", character):
			depth++
		case strings.ContainsRune(")]}", character):
			depth--
		case character == separator && depth == 0:
			parts = append(parts, text[start:index])
			start = index + 1
		}
	}
	return append(parts, text[start:])
}

func (p pythonPackage) parseModule(source string) {
	block, decorators := new(pythonBlock), ""
	for _, line := range splitOutsideBrackets(pythonComment.ReplaceAllString(source, ""), '\n') {
		line = strings.TrimRight(strings.ReplaceAll(line, "\n", " "), " ")
		switch {
		case line == "":
		case line[0] == ' ':
			block.body = append(block.body, line)
		case line[0] == '@':
			decorators += line
		default:
			block = &pythonBlock{decorators: decorators, header: line}
			decorators = ""
			// The ctypes mirrors of admm.h are private, and reuse public names such as Result.
			isMirror := strings.HasPrefix(line, "class ") && strings.Contains(line, "Structure")
			if match := pythonDefinition.FindStringSubmatch(line); match != nil && !isMirror {
				p[match[1]] = block
			}
		}
	}
}

func listLiterals(item, text string) []string {
	var entries []string
	for _, literal := range pythonString.FindAllString(text, -1) {
		entries = append(entries, item+" value "+literal)
	}
	return entries
}

// formatVariable omits the annotation. It increments *index unless index is nil, which means keyword-only.
func formatVariable(item, defaultValue string, index *int) string {
	entry := item + ": keyword"
	if index != nil {
		entry = fmt.Sprintf("%s: index %d", item, *index)
		*index++
	}
	if defaultValue != "" {
		entry += ", default " + defaultValue
	}
	return entry
}

func (p pythonPackage) listParameters(function, header string) []string {
	var entries []string
	index := new(0)
	for _, parameter := range splitOutsideBrackets(pythonFunction.FindStringSubmatch(header)[2], ',') {
		parameter = strings.TrimSpace(parameter)
		if strings.HasPrefix(parameter, "*") {
			index = nil
		}
		match := pythonVariable.FindStringSubmatch(parameter)
		if match == nil || match[1] == "self" {
			continue
		}
		if unpacked := pythonUnpack.FindStringSubmatch(match[2]); unpacked != nil {
			entries = append(entries, p.listMembers(function, p[unpacked[1]], nil)...)
		} else {
			entries = append(entries, formatVariable(function+"."+match[1], match[3], index))
		}
	}
	return entries
}

// listMembers lists the public members of class under the name owner, inherited ones included.
// index counts the positional fields of a dataclass or a named tuple.
func (p pythonPackage) listMembers(owner string, class *pythonBlock, index *int) []string {
	var entries []string
	if match := pythonClass.FindStringSubmatch(class.header); match != nil {
		for _, base := range slices.Backward(strings.Split(match[1], ", ")) {
			if p[base] != nil {
				entries = append(entries, p.listMembers(owner, p[base], index)...)
			}
		}
	}
	if strings.Contains(class.decorators, "kw_only=True") {
		index = nil
	}
	for _, line := range class.body {
		for _, match := range fittedAttribute.FindAllStringSubmatch(line, -1) {
			entries = append(entries, owner+"."+match[1])
		}
		line = strings.TrimPrefix(line, "    ")
		if strings.HasSuffix(line, ": KW_ONLY") {
			index = nil
		}
		method, field := pythonFunction.FindStringSubmatch(line), pythonVariable.FindStringSubmatch(line)
		switch {
		case method != nil && (method[1][0] != '_' || method[1] == "__init__"):
			entries = append(entries, owner+"."+method[1])
			entries = append(entries, p.listParameters(owner+"."+method[1], line)...)
		case field == nil || field[1][0] == '_':
		case field[1] == strings.ToUpper(field[1]) && len(field[1]) > 1: // a class constant
			entries = append(entries, owner+"."+field[1])
		default:
			entries = append(entries, formatVariable(owner+"."+field[1], field[3], index))
			entries = append(entries, listLiterals(owner+"."+field[1], field[2])...)
		}
	}
	return entries
}
