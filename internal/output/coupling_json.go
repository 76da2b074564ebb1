package output

import (
	"slices"

	"github.com/admm/admm/couple"
)

// couplingJSON is the stored format of a coupling's result, and of each time step.
type couplingJSON struct {
	Header
	Objective    Number                          `json:"objective"`
	Calls        int                             `json:"calls"`
	Steps        int                             `json:"steps"`
	Errors       OrderedMap[Number]              `json:"errors"`
	Notes        []string                        `json:"notes"`
	Conflict     []string                        `json:"conflict"`
	Participants OrderedMap[usageJSON]           `json:"participants"`
	Fields       OrderedMap[OrderedMap[Numbers]] `json:"fields"`
	Multipliers  OrderedMap[Numbers]             `json:"multipliers"`
	Noise        OrderedMap[Numbers]             `json:"noise"`
}

type usageJSON struct {
	Calls    int    `json:"calls"`
	Replayed int    `json:"recalled"`
	Seconds  Number `json:"seconds"`
}

func sortFields(fields couple.Fields) (sorted OrderedMap[Numbers]) {
	for _, name := range sortedKeys(fields) {
		sorted.Add(name, fields[name])
	}
	return sorted
}

// FormatJSON returns the result as one line of JSON.
func (k *CouplingResult) FormatJSON() ([]byte, error) {
	result := couplingJSON{
		Header:    NewHeader(k.Status, k.Rounds, Timings{k.Read, k.SetupTime, k.SolveTime}),
		Objective: Number(k.Objective), Calls: k.Calls, Steps: k.Steps,
		Notes: slices.Concat(k.ReadNotes, k.Notes), Conflict: k.Conflict,
		Multipliers: sortFields(k.Multipliers), Noise: sortFields(k.Noise),
	}
	for _, name := range sortedKeys(k.Errors) {
		result.Errors.Add(name, Number(k.Errors[name]))
	}
	for _, u := range k.Usage {
		result.Participants.Add(u.Name, usageJSON{u.Calls, u.Recalled, Number(u.Time.Seconds())})
		result.Fields.Add(u.Name, sortFields(k.Fields[u.Name]))
	}
	return MarshalLine(&result)
}
