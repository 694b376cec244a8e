package propose

import (
	"bytes"
	"errors"
	"regexp"
)

// foreignFormats are the kinds of file that Tranche cannot read, by how their standards say that they begin.
var foreignFormats = []struct {
	start  *regexp.Regexp
	advice string
}{
	{
		regexp.MustCompile(`(?s)^PK\x03\x04.*(\[Content_Types\]\.xml|xl/|opendocument\.spreadsheet)`),
		"the file is a workbook, which is a kind of zip archive and which Tranche cannot read yet; save the sheet as CSV",
	},
	{
		regexp.MustCompile(`^PK(\x03\x04|\x05\x06|\x07\x08)`),
		"the file is a zip archive, which Tranche cannot read yet; unpack it and give init one of its files, or if it is a workbook, save the sheet as CSV",
	},
	{
		regexp.MustCompile(`^\s*ISA[^\pL\pN\s]\d\d[^\pL\pN\s]`),
		"the file is an EDI interchange in X12, which Tranche cannot read yet; have an EDI translator turn it into XML, and give init that",
	},
	{
		regexp.MustCompile(`^\s*(UNA[^\pL\pN]{5,6}\s*U[NI]B|UNA[^\pL\pN]{6}|U[NI]B[^\pL\pN\s,;|][A-Z]{4}[^\pL\pN\s]\d|UNH\+[^+\s]*\+[A-Z]{6}:)`),
		"the file is an EDI interchange in EDIFACT, which Tranche cannot read yet; have an EDI translator turn it into XML, and give init that",
	},
	{regexp.MustCompile(`^\s*-----BEGIN PGP `), pgpAdvice},
	{regexp.MustCompile(`^%PDF-\d`), "the file is a PDF, which Tranche does not read; ask the sender for its data as XML or CSV"},
}

const pgpAdvice = "the file is encrypted or signed with PGP, which Tranche cannot read yet; unwrap it with gpg --decrypt, and give init the result"

// checkFormat names a file that no flow can read, from its first bytes.
func checkFormat(head []byte) error {
	for _, format := range foreignFormats {
		if format.start.Match(head) {
			return errors.New(format.advice)
		}
	}
	if bytes.HasPrefix(head, []byte("\xD0\xCF\x11\xE0")) {
		return errors.New("the file is an old or encrypted workbook, which Tranche cannot read yet; save the sheet as CSV")
	}
	if isPGPPacket(head) {
		return errors.New(pgpAdvice)
	}
	return nil
}

// isPGPPacket reports whether a file begins with one of the packets that an OpenPGP message can begin with. Each has a
// small number right after its length, a version or an algorithm, where text has no such control character.
func isPGPPacket(head []byte) bool {
	const (
		publicKeySession = 1
		passwordSession  = 3
		onePassSignature = 4
		compressed       = 8
		highestVersion   = 6
	)
	if len(head) < 7 || head[0]&0x80 == 0 {
		return false
	}
	tag := head[0] >> 2 & 0x0F
	lengthBytes := [...]int{1, 2, 4, 0}[head[0]&3]
	if head[0]&0x40 != 0 { // the newer form of header
		tag = head[0] & 0x3F
		lengthBytes = 1 + oneIf(head[1] >= 192 && head[1] < 224) + 4*oneIf(head[1] == 255)
	}
	begins := tag == publicKeySession || tag == passwordSession || tag == onePassSignature || tag == compressed
	return begins && head[1+lengthBytes] <= highestVersion
}
