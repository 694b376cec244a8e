package flatgen

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// Delimited generates CSV and TSV files with a header.
func Delimited() *rapid.Generator[File] { return rapid.Custom(delimited) }

// Grouped generates CSV files whose rows form transactions by read.group_by.
func Grouped() *rapid.Generator[File] { return rapid.Custom(grouped) }

// Fixed generates fixed-width files.
func Fixed() *rapid.Generator[File] { return rapid.Custom(fixed) }

// JSONLines generates files with an object on each line.
func JSONLines() *rapid.Generator[File] { return rapid.Custom(jsonLines) }

func delimited(t *rapid.T) File {
	payments := drawPayments(t)
	f := File{Read: "format: csv", Transactions: markersOf(payments)}
	f.Disturbance = drawDisturbance(t, "stray quotes", "reordered header", "added column", "renamed column", "second table", "wider table",
		"total", "unlabelled total", "subtotal", "opening balance", "closing balance", "footer", "missing line end")
	rows := markersOf(payments)
	at := rapid.IntRange(1, len(rows)-1).Draw(t, "place")
	var inserted [][]string
	if rapid.Bool().Draw(t, "blank line") {
		inserted = append(inserted, nil)
	}
	switch f.Disturbance {
	case "":
		vary(t, rows)
	case "stray quotes":
		from := rapid.IntRange(0, at-1).Draw(t, "opening row")
		opening := rapid.IntRange(0, 2).Draw(t, "opening column")
		rows[from][opening] = `"` + rows[from][opening]
		rows[at][rapid.IntRange(0, 2).Draw(t, "closing column")] += `"`
	case "reordered header":
		inserted = append(inserted, []string{"Ref", "Amount", "Text"})
		for _, row := range rows[at:] {
			slices.Reverse(row[1:])
		}
	case "added column", "wider table":
		header := []string{"Ref", "Text", "Amount", "Tax"}
		if f.Disturbance == "wider table" {
			header = []string{"Code", "Name", "Price", "Stock"}
		}
		inserted = append(inserted, header)
		for i := at; i < len(rows); i++ {
			rows[i] = append(rows[i], "0")
		}
	case "renamed column":
		inserted = append(inserted, []string{"Ref", "Text", "Fee"})
	case "second table":
		inserted = append(inserted, []string{"Code", "Name", "Price"})
	case "subtotal":
		inserted = append(inserted, []string{drawLabel(t), "", amount(sumOf(payments[:at]))})
	case "opening balance":
		at = 0
		inserted = append(inserted, []string{drawLabel(t), "", "7.00"})
	default:
		under := map[string][]string{
			"total":            {drawLabel(t), "all", amount(sumOf(payments))},
			"unlabelled total": {"", "", amount(sumOf(payments))},
			"closing balance":  {drawLabel(t), "", "7.00"},
			"footer":           []string{"End of the list", "", ""}[:rapid.IntRange(1, 3).Draw(t, "fields")],
		}
		row, found := under[f.Disturbance]
		if found {
			at = len(rows)
			inserted = append(inserted, row)
		}
	}
	delimiter := rapid.SampledFrom([]string{",", ";", "\t"}).Draw(t, "delimiter")
	if delimiter == "\t" {
		f.Read = "format: tsv"
	}
	var lines []string
	for _, row := range slices.Concat([][]string{{"Ref", "Text", "Amount"}}, rows[:at], inserted, rows[at:]) {
		lines = append(lines, strings.Join(row, delimiter))
	}
	if f.Disturbance == "missing line end" {
		lines = joinTwo(lines, len(lines)-1)
	}
	f.Text = joinLines(t, lines)
	return f
}

// vary writes values in the ways that good files do.
func vary(t *rapid.T, rows [][]string) {
	for _, row := range rows {
		row[0] = fmt.Sprintf(rapid.SampledFrom([]string{"%s", `"%s"`, `="%s"`}).Draw(t, "id"), row[0])
		row[1] = fmt.Sprintf(rapid.SampledFrom([]string{"%s", `"%s; ""x"", y"`, "\"%s, Flat 2\nLeeds, UK\"", "\"%s\n\nthanks\n\""}).Draw(t, "text"), row[1])
	}
}

func grouped(t *rapid.T) File {
	f := File{Read: "format: csv, group_by: Invoice", Disturbance: drawDisturbance(t, "unsorted rows", "subtotal")}
	payments := drawPayments(t)
	lines := []string{"Invoice,Ref,Text,Amount"}
	numbers := rapid.Permutation([]string{"N417", "N418", "N419"}).Draw(t, "invoices")
	f.Transactions = make([][]string, len(numbers))
	for i, p := range payments {
		invoice := i * len(numbers) / len(payments)
		if i == len(payments)-1 && f.Disturbance == "unsorted rows" {
			invoice = 0
		}
		f.Transactions[invoice] = append(append(f.Transactions[invoice], numbers[invoice]), p.values()...)
		lines = append(lines, numbers[invoice]+","+strings.Join(p.values(), ","))
	}
	if f.Disturbance == "subtotal" {
		lines = append(lines, drawLabel(t)+",,,"+amount(sumOf(payments)))
	}
	f.Text = joinLines(t, lines)
	return f
}

func fixed(t *rapid.T) File {
	payments := drawPayments(t)
	f := File{Transactions: markersOf(payments), Disturbance: drawDisturbance(t, "no line ends", "blocks", "missing line end", "total")}
	starts := rapid.SampledFrom([]string{"", "starts: R, "}).Draw(t, "starts")
	unread := rapid.SampledFrom([]string{"", "  ", " N"}).Draw(t, "unread text")
	length := ""
	if rapid.Bool().Draw(t, "length") {
		length = fmt.Sprintf("length: %d, ", 20+len(unread))
	}
	f.Read = "format: fixed, records: {detail: {" + starts + length + "columns: {id: [1, 7], text: [8, 5], amount: [13, 8]}}}"
	record := func(id, text string, cents int) string {
		return fmt.Sprintf("%-7s%-5s%8s%s", id, text, amount(cents), unread)
	}
	var lines []string
	for _, p := range payments {
		lines = append(lines, record(p.id, p.text, p.cents))
	}
	switch f.Disturbance {
	case "no line ends":
		lines = []string{strings.Join(lines, "")}
	case "blocks":
		var blocks []string
		for block := range slices.Chunk(lines, rapid.IntRange(2, 4).Draw(t, "records in a block")) {
			blocks = append(blocks, strings.Join(block, ""))
		}
		lines = blocks
	case "missing line end":
		lines = joinTwo(lines, rapid.IntRange(1, len(lines)-1).Draw(t, "place"))
	case "total":
		lines = append(lines, record(drawLabel(t), "", sumOf(payments)))
	}
	if length != "" && f.Disturbance != "total" {
		f.Disturbance = "" // such records need no line ends
	}
	f.Text = joinLines(t, lines)
	return f
}

func jsonLines(t *rapid.T) File {
	payments := drawPayments(t)
	f := File{Read: "format: jsonl", Transactions: markersOf(payments)}
	f.Disturbance = drawDisturbance(t, "missing line end", "no line ends", "total", "header")
	var lines []string
	for _, p := range payments {
		optional := rapid.SampledFrom([]string{"", `,"note":"x"`, `,"tags":[1]`}).Draw(t, "optional key")
		lines = append(lines, fmt.Sprintf(`{"id":%q,"text":%q,"amount":%s%s}`, p.id, p.text, amount(p.cents), optional))
	}
	switch f.Disturbance {
	case "missing line end":
		lines = joinTwo(lines, rapid.IntRange(1, len(lines)-1).Draw(t, "place"))
	case "no line ends":
		lines = []string{strings.Join(lines, "")}
	case "total":
		lines = append(lines, fmt.Sprintf(`{%q:%s}`, rapid.SampledFrom([]string{"amount", "sum"}).Draw(t, "key"), amount(sumOf(payments))))
	case "header":
		lines = slices.Insert(lines, 0, `{"exported":"2027-01-04"}`)
	}
	f.Text = joinLines(t, lines)
	return f
}
