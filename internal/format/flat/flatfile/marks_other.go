//go:build !amd64

package flatfile

// findMarks gives a bit for each byte of a block that is a delimiter, a quote or a line end.
func findMarks(block *[blockSize]byte, w *markWords) (delimiters, quotes, ends uint64) {
	return findMarksInWords(block, w)
}
