package ledger

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
)

// version is written into every frame. Version 2 added events to version 1, and version 3 added runs to staged files.
const version = 3

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	errDamaged = errors.New("the record is damaged")
	errVersion = errors.New("the record was written by another version of Tranche")
)

// frameHeader is the size of a frame's header. All binary files of the ledger are made of frames. A frame has four
// bytes of length, four bytes of checksum, one byte of version and then its body. The length includes the header, and
// the checksum covers the version and the body.
const frameHeader = 9

// beginFrame empties a buffer and leaves room for a header. The caller appends the body, and calls endFrame.
func beginFrame(buffer []byte) []byte { return append(buffer[:0], 0, 0, 0, 0, 0, 0, 0, 0, version) }

// endFrame fills in the length and the checksum.
func endFrame(frame []byte) []byte {
	binary.LittleEndian.PutUint32(frame, uint32(len(frame)))
	binary.LittleEndian.PutUint32(frame[4:], crc32.Checksum(frame[8:], castagnoli))
	return frame
}

func isKnownVersion(stamp byte) bool { return 1 <= stamp && stamp <= version }

// cutFrame returns the first frame's body and what follows it.
func cutFrame(data []byte) (body, rest []byte, err error) {
	if len(data) < frameHeader {
		return nil, nil, errDamaged
	}
	size := int(binary.LittleEndian.Uint32(data))
	if size < frameHeader || size > len(data) {
		return nil, nil, errDamaged
	}
	if crc32.Checksum(data[8:size], castagnoli) != binary.LittleEndian.Uint32(data[4:]) {
		return nil, nil, errDamaged
	}
	if !isKnownVersion(data[8]) {
		return nil, nil, errVersion
	}
	return data[frameHeader:size], data[size:], nil
}

// nextFrame returns data from the first intact frame on, or nil. It tries every offset, because the damage may have hit
// the length that leads to that frame.
func nextFrame(data []byte) []byte {
	for ; len(data) >= frameHeader; data = data[1:] {
		if !isKnownVersion(data[frameHeader-1]) {
			continue
		}
		_, _, err := cutFrame(data)
		if err == nil {
			return data
		}
	}
	return nil
}

// appendNumber appends a signed varint. Most numbers fit in one byte, and that case is spelt out for speed.
func appendNumber(to []byte, n int64) []byte {
	zigzag := uint64(n<<1 ^ n>>63)
	if zigzag < 0x80 {
		return append(to, byte(zigzag))
	}
	return binary.AppendVarint(to, n)
}

// appendLength appends an unsigned varint, which holds twice as much in one byte.
func appendLength(to []byte, length int32) []byte {
	return binary.AppendUvarint(to, uint64(uint32(length)))
}

// appendText appends a length and then the text.
func appendText[T string | []byte](to []byte, text T) []byte {
	return append(appendNumber(to, int64(len(text))), text...)
}

// cursor reads what appendNumber, appendLength and appendText wrote. Past the end it returns zeros and notes the
// damage, so a caller checks err only once, at the end.
type cursor struct {
	data    []byte
	at      int
	damaged bool
}

func (c *cursor) more() bool { return c.at < len(c.data) && !c.damaged }

func (c *cursor) number() int64 {
	if c.at < len(c.data) && c.data[c.at] < 0x80 {
		zigzag := int64(c.data[c.at])
		c.at++
		return zigzag>>1 ^ -(zigzag & 1)
	}
	n, size := binary.Varint(c.data[c.at:])
	if size <= 0 {
		c.damaged = true
		return 0
	}
	c.at += size
	return n
}

func (c *cursor) length() int32 {
	n, size := binary.Uvarint(c.data[c.at:])
	if size <= 0 {
		c.damaged = true
		return 0
	}
	c.at += size
	return int32(n)
}

// count reads how many things follow. Each takes at least a byte, so a larger count than there are bytes left is
// damage.
func (c *cursor) count() int {
	n := c.number()
	if n < 0 || n > int64(len(c.data)-c.at) {
		c.damaged = true
		return 0
	}
	return int(n)
}

func (c *cursor) text() []byte {
	size := c.count()
	c.at += size
	return c.data[c.at-size : c.at]
}

func (c *cursor) err() error {
	if c.damaged {
		return errDamaged
	}
	return nil
}
