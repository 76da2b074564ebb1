package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/internal/wire"
)

// key identifies a call. The request is there as its hash, in hexadecimal.
type key struct {
	member  string
	call    int
	request string
}

// A record starts with the CRC-32 of its rest, in eight hexadecimal digits, and a space.
const checksumWidth = 9

func keyOf(member string, call int, r couple.Request) key {
	hash := sha256.New()
	pending := fmt.Appendf(nil, "%s %t", r.Op, r.Project)
	for _, fields := range []couple.Fields{r.Target, r.Rho, r.Values} {
		pending = append(pending, '\n')
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			pending = fmt.Appendf(pending, "%d %s %d ", len(name), name, len(fields[name]))
			for _, v := range fields[name] {
				pending = binary.LittleEndian.AppendUint64(pending, math.Float64bits(v))
				if len(pending) > wire.BufferSize {
					hash.Write(pending)
					pending = pending[:0]
				}
			}
		}
	}
	hash.Write(pending)
	return key{member, call, hex.EncodeToString(hash.Sum(nil))}
}

func checksum(rest []byte) []byte { return fmt.Appendf(nil, "%08x ", crc32.ChecksumIEEE(rest)) }

// encode returns the line: checksum, request's hash, call number, quoted member, answer.
func encode(k key, a couple.Answer) ([]byte, error) {
	line := fmt.Appendf(make([]byte, checksumWidth), "%s %d %q ", k.request, k.call, k.member)
	line, err := wire.Answer{Values: a.Values, Noise: a.Noise, Objective: a.Objective}.Append(line)
	if err != nil {
		return nil, err
	}
	if len(line) >= wire.MaxLine {
		return nil, wire.ErrLong
	}
	copy(line, checksum(line[checksumWidth:]))
	return append(line, '\n'), nil
}

// decode returns a line's key and the text of its answer, unless it is damaged.
func decode(line []byte) (k key, answer []byte, valid bool) {
	line = bytes.TrimRight(line, "\r\n")
	if len(line) < checksumWidth || !bytes.HasPrefix(line, checksum(line[checksumWidth:])) {
		return k, nil, false
	}
	parts := bytes.SplitN(line[checksumWidth:], []byte(" "), 3)
	if len(parts) < 3 {
		return k, nil, false
	}
	call, err := strconv.Atoi(string(parts[1]))
	quoted, _ := strconv.QuotedPrefix(string(parts[2]))
	// The copy lets go of the rest of the line.
	member, unquoted := strconv.Unquote(string(parts[2][:len(quoted)]))
	return key{member, call, string(parts[0])}, parts[2][len(quoted):], err == nil && unquoted == nil
}
