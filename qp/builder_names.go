package qp

import (
	"hash/maphash"
	"slices"
)

// nameTable is a list of names that can be searched. Reading a large file is
// mostly such searches, and this table is faster than a map: it
// holds no pointers, and grows without hashing a name again.
type nameTable struct {
	names []string
	slots []nameSlot // open addressing; a power of two, at most half full
	seed  maphash.Seed
	last  int // the index last found
}

// A nameSlot holds a hash and 1 + the index of its name, or zero if it is empty.
type nameSlot struct{ hash, position uint32 }

// find returns the index of a name.
func (t *nameTable) find(name string) (position int, found bool) {
	if len(t.names) == 0 {
		return 0, false
	}
	// Files tend to mention names in order, and memory in order is the fastest.
	if next := t.last + 1; next < len(t.names) && t.names[next] == name {
		t.last = next
		return next, true
	}
	slot, _ := t.slotOf(name)
	if slot.position == 0 {
		return 0, false
	}
	t.last = int(slot.position - 1)
	return t.last, true
}

// add appends a name, and reports whether it is new.
func (t *nameTable) add(name string) (isNew bool) {
	if 2*len(t.names) >= len(t.slots) {
		t.double()
	}
	t.names = append(t.names, name)
	slot, hash := t.slotOf(name)
	isNew = slot.position == 0
	if isNew {
		*slot = nameSlot{hash, uint32(len(t.names))}
	}
	return isNew
}

// slotOf returns the slot that holds the name, or the empty one where it belongs.
func (t *nameTable) slotOf(name string) (slot *nameSlot, hash uint32) {
	hash = uint32(maphash.String(t.seed, name))
	for at, mask := hash, uint32(len(t.slots)-1); ; at++ {
		slot = &t.slots[at&mask]
		if slot.position == 0 || slot.hash == hash && t.names[slot.position-1] == name {
			return slot, hash
		}
	}
}

func (t *nameTable) double() {
	const firstSlots = 16
	if t.slots == nil {
		t.seed = maphash.MakeSeed()
	}
	slots := make([]nameSlot, max(firstSlots, 2*len(t.slots)))
	mask := uint32(len(slots) - 1)
	for _, slot := range t.slots {
		if slot.position == 0 {
			continue
		}
		at := slot.hash
		for slots[at&mask].position != 0 {
			at++
		}
		slots[at&mask] = slot
	}
	t.slots, t.names = slots, slices.Grow(t.names, len(t.names))
}
