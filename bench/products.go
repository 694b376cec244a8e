package main

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"strconv"
)

var productNames = []struct{ csv, json string }{
	{"Cold rolled coil", "Cold rolled coil"}, {`"Toner cartridge, black"`, "Toner cartridge, black"}, {"Pallet wrap 500 mm", "Pallet wrap 500 mm"},
	{"Hex bolt M12 x 40", "Hex bolt M12 x 40"}, {"Crème base 25 kg", "Crème base 25 kg"}, {`"Pipe 2"" steel"`, `Pipe 2\" steel`}, {"Paper A4", "Paper A4"},
}

// product is a row of a price list, numbered from 0.
type product int

func (p product) cents() int { return int(p)*7919%99_991 + 1 }

func (p product) appendKey(out []byte) []byte {
	return strconv.AppendInt(append(out, "SKU-"...), 100_000_000+int64(p), 10)
}

func appendPrice(out []byte, cents int) []byte {
	return append(strconv.AppendInt(out, int64(cents/100), 10), '.', byte('0'+cents/10%10), byte('0'+cents%10))
}

func (p product) appendCSV(out []byte) []byte {
	out = append(append(p.appendKey(out), ','), productNames[int(p)%len(productNames)].csv...)
	return append(appendPrice(append(out, ','), p.cents()), '\n')
}

func (p product) appendJSON(out []byte, cents int) []byte {
	out = append(append(p.appendKey(append(out, `{"sku":"`...)), `","name":"`...), productNames[int(p)%len(productNames)].json...)
	return append(appendPrice(append(out, `","price":`...), cents), '}')
}

// products writes a price list as CSV, and as the JSON Lines that it must give.
func (l *lab) products(count int) (input, error) {
	return l.generate("products"+strconv.Itoa(count)+".csv", count, func(document, expected io.Writer) error {
		rows := bufio.NewWriterSize(document, 1<<20)
		records := bufio.NewWriterSize(expected, 1<<20) // which keep the first error
		_, _ = rows.WriteString("sku,name,price\n")
		for p := range product(count) {
			_, _ = rows.Write(p.appendCSV(rows.AvailableBuffer()))
			_, _ = records.Write(append(p.appendJSON(records.AvailableBuffer(), p.cents()), '\n'))
		}
		return errors.Join(rows.Flush(), records.Flush())
	})
}

// Of each 200 products the vendor lacks the last, and has another price for the first.
const (
	productCycle = 200
	vendorCap    = 500
)

// vendorListing lists a vendor's side of a price list. It makes each page as it is asked for, and ignores writes.
func vendorListing(count int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		number, errNumber := strconv.Atoi(query.Get("pageNumber"))
		size, errSize := strconv.Atoi(query.Get("pageSize"))
		if err := errors.Join(errNumber, errSize); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		size = min(size, vendorCap)
		out := append(make([]byte, 0, 80*size), `{"data":[`...)
		for i := number * size; i < min((number+1)*size, count-count/productCycle); i++ {
			if i > number*size {
				out = append(out, ',')
			}
			p := product(i + i/(productCycle-1))
			cents := p.cents()
			if p%productCycle == 0 {
				cents++
			}
			// The vendor writes 2.5 where the file has 2.50.
			out = p.appendJSON(out, cents)
			if cents%10 == 0 {
				out = append(out[:len(out)-2], '}')
			}
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(out)+2))
		_, _ = w.Write(append(out, "]}"...))
	}
}
