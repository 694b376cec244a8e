package connector

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/tranche/internal/flow"
)

// Blank stands for an empty value where a name or a path needs something.
const Blank = "_"

const (
	longestName = 255 // on common file systems
	// maxName leaves room for the number that tells two messages apart.
	maxName = 200
)

var windowsDevice = regexp.MustCompile(`(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)`)

// FileName fills in a name, which is then a relative slash path on any system. Only the template's own slashes make
// folders, no value hides the file, and values that differ give names that differ.
func FileName(t flow.Template, v *flow.Variables) string {
	var names []string
	for name := range strings.SplitSeq(t.Expand(v, escapeInName), "/") {
		if name != "" && name != "." {
			names = append(names, portable(name))
		}
	}
	if names == nil {
		return Blank
	}
	return strings.Join(names, "/")
}

// escapeInName makes a value safe in a file name. At the start of a name it must also not be empty or hide the file.
func escapeInName(before, value string) string {
	first := before == "" || strings.HasSuffix(before, "/")
	value = Escape(value, func(r rune) bool { return unicode.IsPrint(r) && !strings.ContainsRune(`/\:*?"<>|`, r) })
	switch {
	case first && value == "":
		return Blank
	case first && (value == Blank || value[0] == '.' || value[0] == ' '):
		return escapeByte(value, 0)
	}
	return value
}

// portable escapes what Windows would drop from a name, or would take for a device.
func portable(name string) string {
	last := len(name) - 1
	if name[last] == '.' || name[last] == ' ' {
		name = escapeByte(name, last)
	}
	if windowsDevice.MatchString(name) {
		name = escapeByte(name, 0)
	}
	return shorten(name, maxName)
}

// WithSuffix puts a suffix before the extension of a name from FileName, and keeps it within what file systems allow.
func WithSuffix(name, suffix string) string {
	folder, file := path.Split(name)
	extension := path.Ext(file)
	return folder + shorten(strings.TrimSuffix(file, extension)+suffix+extension, longestName)
}

// shorten replaces the end of a long name with a hash of the whole, so that different names stay different.
func shorten(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	extension := path.Ext(name)
	if len(extension) > 16 {
		extension = ""
	}
	end := fmt.Sprintf("%%~%x%s", sum[:16], extension)
	return strings.ToValidUTF8(name[:limit-len(end)], "") + end
}

func escapeByte(text string, i int) string {
	return fmt.Sprintf("%s%%%02X%s", text[:i], text[i], text[i+1:])
}

// Escape percent-encodes what keep refuses, and always the percent sign and bytes that are not UTF-8.
func Escape(value string, keep func(rune) bool) string {
	var out []byte
	done := 0
	for i := 0; i < len(value); {
		r, size := utf8.DecodeRuneInString(value[i:])
		if r == '%' || r == utf8.RuneError || !keep(r) {
			out = append(out, value[done:i]...)
			for _, b := range []byte(value[i : i+size]) {
				out = fmt.Appendf(out, "%%%02X", b)
			}
			done = i + size
		}
		i += size
	}
	if done == 0 {
		return value
	}
	return string(out) + value[done:]
}
