package main

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"example.com/tranche/internal/testkit/sample"
)

//go:embed payments.yaml
var paymentsFlow string

// paymentsSchema is ISO 20022's own, which is not part of this repository.
const paymentsSchema = "../shared/flows/payments/pain.001.001.03.xsd"

func init() {
	workloads = append(workloads, workload{7, "forms", func(l *lab) (*match, error) {
		reference, err := l.reference()
		if err != nil {
			return nil, err
		}
		payments, errPayments := l.payments(l.scaled(1_260_000))
		latin, errLatin := inLatin1(reference.input)
		zipped, errZipped := gzipped(reference.input)
		m := &match{
			title:       "a prefixed and indented pain.001 into CSV, and workload 1 in other forms",
			contestants: []*contestant{reference, payments, l.books("ISO-8859-1", latin), l.books("gzip", zipped)},
		}
		for _, form := range m.contestants[1:] {
			m.targets = append(m.targets, faster(form, reference, 0.5))
		}
		return m, errors.Join(errPayments, errLatin, errZipped)
	}})
}

func (l *lab) payments(count int) (*contestant, error) {
	name := "pain.001"
	flow := paymentsFlow
	path := filepath.Join(l.dir, "payments.yaml")
	schema, err := os.ReadFile(paymentsSchema)
	if err != nil {
		name = "pain.001, NOT VALIDATED"
		flow = strings.Replace(flow, "  schema:", "  # schema:", 1)
	}
	in, err := l.generate("payments.xml", count, sample.Payments{Count: count, Seed: 1}.Write)
	return l.tranche(name, path, in, expectedFile), errors.Join(err,
		os.WriteFile(filepath.Join(l.dir, filepath.Base(paymentsSchema)), schema, 0o644),
		os.WriteFile(path, []byte(flow), 0o644))
}

// inLatin1 writes what the encoding lacks as character references.
func inLatin1(in input) (input, error) {
	out, err := convert(in, "latin.xml", func(w io.Writer, r io.Reader) error {
		const declaration = `<?xml version="1.0" encoding="%s"?>`
		_, errSkip := io.CopyN(io.Discard, r, int64(len(fmt.Sprintf(declaration, "UTF-8"))))
		_, errDeclare := fmt.Fprintf(w, declaration, "ISO-8859-1")
		_, err := io.Copy(encoding.HTMLEscapeUnsupported(charmap.ISO8859_1.NewEncoder()).Writer(w), r)
		return errors.Join(errSkip, errDeclare, err)
	})
	if err == nil {
		out.bytes, err = size(out.path)
	}
	return out, err
}

func gzipped(in input) (input, error) {
	return convert(in, "zipped.xml.gz", func(w io.Writer, r io.Reader) error {
		zip := gzip.NewWriter(w)
		_, err := io.Copy(zip, r)
		return errors.Join(err, zip.Close())
	})
}

func convert(in input, name string, write func(io.Writer, io.Reader) error) (input, error) {
	out := in
	out.path = filepath.Join(filepath.Dir(in.path), name)
	return out, read(in.path, func(r io.Reader) error {
		return create(out.path, func(w io.Writer) error { return write(w, r) })
	})
}
