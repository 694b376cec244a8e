package sealed

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/klauspost/compress/huff0"
)

// Text that does not repeat, such as ids and names, still has few different bytes. A block of it is stored as the byte
// huffmanBlock, with which no block of S2 begins, and then pieces. Each piece is its stored size in 4 bytes, and the
// table and the four streams that huff0 makes of up to pieceBytes.
const (
	huffmanBlock = 0
	pieceBytes   = 128 << 10
)

var (
	spareEncoders = sync.Pool{New: func() any { return &huff0.Scratch{Reuse: huff0.ReusePolicyNone, WantLogLess: 3} }}
	spareDecoders = sync.Pool{New: func() any { return new(huff0.Scratch) }}
)

// appendHuffman appends a block, unless it reports that one of its pieces would not shrink by an eighth.
func appendHuffman(stored, plain []byte) ([]byte, bool) {
	scratch := spareEncoders.Get().(*huff0.Scratch)
	defer spareEncoders.Put(scratch)
	out := append(stored, huffmanBlock)
	for piece := range slices.Chunk(plain, pieceBytes) {
		packed, _, err := huff0.Compress4X(piece, scratch)
		if err != nil {
			return stored, false
		}
		out = append(binary.LittleEndian.AppendUint32(out, uint32(len(packed))), packed...)
	}
	if len(out)-len(stored) >= len(plain) {
		return stored, false
	}
	return out, true
}

// decodeHuffman reports whether stored is a block that fills plain exactly.
func decodeHuffman(plain, stored []byte) bool {
	scratch := spareDecoders.Get().(*huff0.Scratch)
	defer spareDecoders.Put(scratch)
	rest := stored[1:]
	for piece := range slices.Chunk(plain, pieceBytes) {
		if len(rest) < 4 || int64(binary.LittleEndian.Uint32(rest)) > int64(len(rest)-4) {
			return false
		}
		packed := rest[4:][:binary.LittleEndian.Uint32(rest)]
		rest = rest[4+len(packed):]
		_, streams, err := huff0.ReadTable(packed, scratch)
		if err != nil {
			return false
		}
		// The piece's capacity tells the decoder its size.
		decoded, err := scratch.Decoder().Decompress4X(piece[:0], streams)
		if err != nil || len(decoded) != len(piece) {
			return false
		}
	}
	return len(rest) == 0
}
