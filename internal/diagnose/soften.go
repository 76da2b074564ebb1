package diagnose

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/qp"
)

// A SoftRule gives a compliance to the names that match a pattern.
type SoftRule struct {
	pattern    string
	compliance float64
}

// UnmarshalText reads PATTERN=C. The pattern may hold = too.
func (r *SoftRule) UnmarshalText(text []byte) error {
	rule := string(text)
	r.pattern, r.compliance = input.CutRule(rule)
	if r.pattern == "" {
		return fmt.Errorf("%q is not PATTERN=C, such as 'demand*=0.01'", rule)
	}
	if !(r.compliance >= 0) || math.IsInf(r.compliance, 1) {
		return fmt.Errorf("the compliance in %q must be a finite number, at least 0", rule)
	}
	return nil
}

// Soften applies the rules to the file's own rows and variables.
func Soften(m *qp.Model, rowRules, boundRules []SoftRule) (err error) {
	variables, rows := m.Declared()
	m.RowCompliance, err = applySoftRules(m.RowCompliance, len(m.Rows), m.Rows[:rows], rowRules, "row")
	if err != nil {
		return fmt.Errorf("--soft: %w", err)
	}
	m.BoundCompliance, err = applySoftRules(m.BoundCompliance, len(m.Variables), m.Variables[:variables], boundRules,
		"variable")
	if err != nil {
		return fmt.Errorf("--soft-bounds: %w", err)
	}
	if m.RowCompliance == nil {
		return nil
	}
	for i, conic := range m.ConicRows() {
		if conic && m.RowCompliance[i] > 0 {
			return input.Usagef("--soft: row %s belongs to a cone, which has no bound to soften; match only the other rows",
				input.Quote(m.Rows[i]))
		}
	}
	return nil
}

// applySoftRules applies the rules in order, so that a later one overrides an earlier. The names are the first of length.
func applySoftRules(compliance []float64, length int, names []string, rules []SoftRule, noun string) ([]float64, error) {
	for _, rule := range rules {
		matches := input.MatchGlob(rule.pattern, names)
		if len(matches) == 0 {
			return nil, input.Usagef("no %s matches %s%s", noun, input.Quote(rule.pattern),
				input.Suggest(rule.pattern, slices.Values(names)))
		}
		if compliance == nil {
			compliance = make([]float64, length)
		}
		for _, i := range matches {
			compliance[i] = rule.compliance
		}
	}
	return compliance, nil
}

// softFlag returns a flag that softens just that name, quoted for a shell.
func softFlag(flag, name string) string {
	pattern := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `'`, `'\''`).Replace(name)
	if strings.HasPrefix(pattern, "-") {
		pattern = `\` + pattern
	}
	return flag + " '" + pattern + "=1'"
}
