package plugin_test

import (
	"bytes"
	"io"

	"example.com/tranche/plugin"
)

// bannerSettings are the keys under read.banner.
type bannerSettings struct {
	Text string `yaml:"text,short,required" doc:"text is what the sender's gateway puts before each file."`
}

func init() {
	plugin.RegisterCodec(plugin.Codec[bannerSettings]{
		Key:         "banner",
		Description: "banner removes a fixed text from the start of an input.",
		Wraps: func(s *bannerSettings, head []byte) bool {
			return s != nil && bytes.HasPrefix(head, []byte(s.Text))
		},
		Unwrap: func(s *bannerSettings, r io.Reader) (io.ReadCloser, error) {
			if _, err := io.CopyN(io.Discard, r, int64(len(s.Text))); err != nil {
				return nil, err
			}
			return io.NopCloser(r), nil
		},
	})
}

// After the registration in init, a flow can have read.banner.
func ExampleRegisterCodec() {
	try(`
read: {format: jsonl, banner: "SCANNED "}
targets: {out: {dir: out}}`, `SCANNED {"id":7}`)
	// Output:
	// {"id":7}
}
