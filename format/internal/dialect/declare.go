package dialect

import (
	"strings"
	"unicode"

	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/qp"
)

// Declare adds a variable with the bounds that files assume, 0 ≤ x. Text pasted from a page may
// hold a no-break space or a typeset minus, which would make a new variable without anyone seeing
// it. [Variables.Finish] rejects such a name.
func (v *Variables) Declare(name string) qp.Variable {
	for _, r := range name {
		if (r < ' ' || r > '~') && v.pasted == nil && (isUnseen(r) || strings.ContainsRune(v.Signs, r)) {
			v.pasted = v.Lines.Errorf("the name %s holds %U, which only looks like a blank or an operator; retype it in plain characters", input.Quote(name), r)
		}
	}
	return v.Builder.Variable(strings.Clone(name)).AtLeast(0)
}

// isUnseen reports whether r shows as a blank or as nothing. Joiners are part of some scripts' words.
func isUnseen(r rune) bool {
	return unicode.In(r, unicode.Z, unicode.Cc, unicode.Cf) && !unicode.Is(unicode.Join_Control, r)
}
