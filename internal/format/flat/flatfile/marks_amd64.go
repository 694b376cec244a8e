package flatfile

// findMarks gives a bit for each byte of a block that is a delimiter, a quote or a line end.
//
//go:noescape
func findMarks(block *[blockSize]byte, w *markWords) (delimiters, quotes, ends uint64)
