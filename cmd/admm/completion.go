package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// Each script asks "admm complete" for the words that fit, and offers files where there are none.
var completionScripts = map[string]string{
	"bash": `_admm() {
  local IFS=$'\n'
  COMPREPLY=($(command admm complete -- "${COMP_WORDS[@]:1:COMP_CWORD}"))
}
complete -o default -F _admm admm
`,
	"zsh": `#compdef admm
_admm() {
  local -a found=(${(f)"$(command admm complete -- "${(@)words[2,CURRENT]}")"})
  if (( $#found )); then compadd -a found; else compset -P '--*='; _files; fi
}
if [[ $funcstack[1] == _admm ]]; then _admm; else compdef _admm admm; fi
`,
	"fish": `function __admm_words
    set -l typed (commandline -opc)
    set -l current (commandline -ct)
    command admm complete -- $typed[2..-1] "$current" | string match -e ''
end
complete -c admm -f -n '__admm_words >/dev/null' -a '(__admm_words)'
`,
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of bash, zsh and fish."`
}

// Help is shown by the parser of the command line.
func (*completionCommand) Help() string {
	return `Add one line to the shell's start-up file:

	eval "$(admm completion bash)"   # ~/.bashrc
	eval "$(admm completion zsh)"    # ~/.zshrc, after compinit
	admm completion fish | source    # ~/.config/fish/config.fish`
}

// Run prints the script.
func (s *completionCommand) Run(c *console) error {
	_, err := io.WriteString(c.out, completionScripts[s.Shell])
	return err
}

type completeCommand struct {
	Words []string `arg:"" help:"The command line after admm, up to the word being typed."`
}

// Run prints the ways to finish the last word, one to a line.
func (s *completeCommand) Run(parsed *kong.Context, c *console) error {
	last := len(s.Words) - 1
	before, typed := slices.DeleteFunc(s.Words[:last:last], func(word string) bool { return word == "=" }), s.Words[last]
	if typed == "=" { // bash makes it a word of its own
		typed = ""
	}
	for _, word := range listCandidates(parsed.Model.Node, before, typed) {
		if word != "" && strings.HasPrefix(word, typed) {
			if _, err := fmt.Fprintln(c.out, word); err != nil {
				return err
			}
		}
	}
	return nil
}

// listCandidates returns the commands, flags or values that may follow the words before.
func listCandidates(node *kong.Node, before []string, typed string) (words []string) {
	for _, child := range node.Children {
		if len(before) > 0 && before[0] == child.Name {
			return listCandidates(child, before[1:], typed)
		}
		if len(before) == 0 && !child.Hidden {
			words = append(words, child.Name)
		}
	}
	for _, flag := range slices.Concat(node.AllFlags(true)...) {
		switch name := "--" + flag.Name; {
		case len(before) > 0 && before[len(before)-1] == name && !flag.IsBool():
			return flag.EnumSlice()
		case strings.HasPrefix(typed, name+"=") && flag.Enum != "":
			for _, value := range flag.EnumSlice() {
				words = append(words, name+"="+value)
			}
		case strings.HasPrefix(typed, "-"):
			words = append(words, name)
		}
	}
	if len(node.Positional) > 0 && len(before) == 0 {
		words = append(words, node.Positional[0].EnumSlice()...)
	}
	return words
}
