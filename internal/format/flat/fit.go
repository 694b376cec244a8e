package flat

import (
	"bytes"
	"io"

	"example.com/tranche/internal/format"
	"example.com/tranche/internal/format/flat/flatfile"
)

// Fit goes by the header, or else by the first records: their types and lengths, or their keys.
func (c *compiled) Fit(text io.Reader) (format.Fit, error) {
	signs, err := c.file.Sample(text, format.FitBytes)
	if err != nil {
		return format.Fit{}, err
	}
	switch {
	case signs.Header:
		return format.Fit{Level: format.Plainly}, nil
	case signs.Fault != "":
		return format.Misfit("%s", signs.Fault), nil
	case c.keys.HasColumns() && !signs.Types && bytes.ContainsAny(signs.First, "<{"):
		return format.Misfit("it begins as XML or JSON does"), nil
	}
	return fitOfRecords(signs), nil
}

func fitOfRecords(signs flatfile.Signs) format.Fit {
	switch {
	case signs.Types, signs.KeysFound > 0 && signs.KeysMissing == 0:
		return format.Fit{Level: format.Plainly}
	case signs.KeysFound == 0 && signs.KeysMissing > 0:
		return format.Misfit("its first records have none of the keys that the flow reads")
	}
	return format.Fit{Level: format.Possibly}
}
