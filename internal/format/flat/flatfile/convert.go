package flatfile

// Converter appends the JSON object that a line stands for. It appends nothing for a line that is no record. Its error
// makes the record invalid. It must give the same for the same line every time, and be safe for concurrent use.
type Converter func(object, line []byte) ([]byte, error)

// lineFormats has the formats whose records are JSON objects, each with its converter, which is nil for JSON Lines
// itself. It is written only while packages are initialised, so it needs no lock.
var lineFormats = map[string]Converter{}

// AddLineFormat has the files of a format read as JSON Lines, after each line has gone through convert, unless that is nil.
func AddLineFormat(name string, convert Converter) { lineFormats[name] = convert }

// LineWriter is the reverse of a Converter. It fails if no line stands for the object.
type LineWriter func(object []byte) (line []byte, err error)

// lineWriters is written only while packages are initialised, so it needs no lock.
var lineWriters = map[string]LineWriter{}

// AddLineWriter lets Rewrite change the values in the lines of a format that has a Converter.
func AddLineWriter(name string, write LineWriter) { lineWriters[name] = write }

// hasObjects reports whether each record is a JSON object, or is converted to one.
func (r *Settings) hasObjects() bool {
	_, found := lineFormats[r.Format]
	return found
}

// holdsLists reports whether a line is JSON as it stands. Only then has an item of a list an offset in the file.
func (r *Settings) holdsLists() bool { return r.hasObjects() && lineFormats[r.Format] == nil }

// parseConverted parses the object that the line in hand stands for.
func (p *Parser) parseConverted() {
	object, err := p.convert(p.converted[:0], p.text)
	if err != nil {
		p.fail(Fault{Code: codeSyntax, Short: true}, "the line is not %s: %v", p.format.read.Format, err)
		object = append(p.converted[:0], "{}"...)
	}
	if len(object) == 0 {
		p.Type = None
		return
	}
	p.converted = object
	p.parseJSON(object)
}
