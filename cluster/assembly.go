package cluster

// assembly puts a long message together from chunks that come in nearly their order, some twice.
// It grows with what has arrived, whatever size a sender claims.
type assembly struct {
	message []byte
	arrived map[int]bool
	size    int // of the chunks that have arrived
}

// newAssembly overwrites buffer. Reusing memory avoids page faults, which
// would otherwise take a quarter of the time of a long exchange.
func newAssembly(buffer []byte) *assembly {
	return &assembly{message: buffer[:0], arrived: map[int]bool{}}
}

// add ignores chunk i if it is a duplicate, too large, or beyond the sender's window.
func (a *assembly) add(i int, chunk []byte) {
	from := i * chunkSize
	if a.arrived[i] || i >= len(a.arrived)+chunksPerWorker || len(chunk) > chunkSize || from+len(chunk) > MaxMessage {
		return
	}
	end := from + len(chunk)
	if end > cap(a.message) {
		// Doubling copies the message once in all, and append's growth four times.
		a.message = append(make([]byte, 0, min(max(end, 2*cap(a.message)), MaxMessage)), a.message...)
	}
	a.message = a.message[:max(end, len(a.message))]
	copy(a.message[from:], chunk)
	a.arrived[i], a.size = true, a.size+len(chunk)
}

// isComplete reports whether all size bytes of the message have arrived.
func (a *assembly) isComplete(size int) bool { return a.size == size && len(a.message) == size }
