package flatfile

import "encoding/binary"

// blockSize is the number of bytes that are searched together.
const blockSize = 64

// lowBits and highBits have that bit of each byte in a word.
const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// markWords are the bytes that give a delimited record its structure, each repeated to fill a word.
type markWords struct{ delimiter, quote, end uint64 }

// findMarks gives a bit for each byte of a block that is a delimiter, a quote or a line end.
func findMarks(block *[blockSize]byte, w *markWords) (delimiters, quotes, ends uint64) {
	for at := 0; at < blockSize; at += 8 {
		word := binary.LittleEndian.Uint64(block[at:])
		delimiters |= zeroBytes(word^w.delimiter) << at
		quotes |= zeroBytes(word^w.quote) << at
		ends |= zeroBytes(word^w.end) << at
	}
	return delimiters, quotes, ends
}

// zeroBytes has a bit for each byte of a word that is zero.
func zeroBytes(word uint64) uint64 {
	const gather = 0x0002040810204081 // moves the high bit of each byte into the top byte
	const lowSeven = highBits - lowBits
	return (highBits &^ (word&lowSeven + lowSeven | word)) * gather >> 56
}

// oddUpTo has a bit for each place up to which, itself included, an odd number of bits are set.
func oddUpTo(set uint64) uint64 {
	set ^= set << 1
	set ^= set << 2
	set ^= set << 4
	set ^= set << 8
	set ^= set << 16
	return set ^ set<<32
}
