package mapping

import (
	"cmp"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/flow"
)

func readDate(f flow.Field, text string) string {
	format, err := newDateFormat(&f)
	err = cmp.Or(err, format.objection)
	if err != nil {
		return "mistake: " + err.Error()
	}
	m, err := format.read([]byte(text))
	if err != nil {
		return "invalid: " + err.Error()
	}
	return string(m.appendISO(nil))
}

func TestDatesWithOneReading(t *testing.T) {
	for text, want := range map[string]string{
		"2027-12-31T24:00:00":                "2028-01-01T00:00:00",
		"2027-01-04T24:00Z":                  "2027-01-05T00:00:00Z",
		"2027-01-04T05:29:41+0000":           "2027-01-04T05:29:41Z",
		"2027-01-04 05:29:41.120 -0130":      "2027-01-04T05:29:41.12-01:30",
		"2027-01-04T05:29+01":                "2027-01-04T05:29:00+01:00",
		"2027-01-04T05":                      "2027-01-04T05:00:00",
		"20270104T052941Z":                   "2027-01-04T05:29:41Z",
		"2027-01-04t05:29:41,0123456789012z": "2027-01-04T05:29:41.0123456789012Z",
		"2027-01-04 05:29:41 UTC":            "2027-01-04T05:29:41Z",
		"2027-01-04 05:29:41 GMT+02:00":      "2027-01-04T05:29:41+02:00",
		"2016-12-31T23:59:60Z":               "2016-12-31T23:59:60Z",
		"Jan 4, 2027 12:05 AM":               "2027-01-04T00:05:00",
		"2027-01-04-05:00":                   "2027-01-04",
		"2027-004":                           "2027-01-04",
		"2026-W53-5":                         "2027-01-01",
		"2027W011":                           "2027-01-04",
		"4 January 2027":                     "2027-01-04",
		"04-JAN-2027":                        "2027-01-04",
	} {
		require.Equal(t, want, readDate(flow.Field{}, text), text)
	}
	for _, text := range []string{
		"2027-01-04T24:00:01", "2027-02-29", "2027-13-01", "2027-366", "2027-W53-1", "2027-W01-8", "2027-01", "01/02/2027", "2027004",
		"2027-01-04T10:30.5", "2027-01-04T10:30:60", "2027-01-04T10:30+1", "2027-01-04T10:30+24:00", "20270104-12:30", "9999-12-31T24:00", "",
	} {
		require.Equal(t, "invalid: "+errNoDate.Error(), readDate(flow.Field{}, text), text)
	}
}

func TestLayouts(t *testing.T) {
	for _, c := range [][3]string{
		{"02.01.2006", "03.04.2027", "2027-04-03"},
		{"2006-01-02", "2027-04-03", "2027-04-03"},
		{"01/02/2006 3:04PM", "04/03/2027 1:05PM", "2027-04-03T13:05:00"},
		{"20060102150405", "20270403130509", "2027-04-03T13:05:09"},
		{"Mon, _2 Jan 2006 15:04:05.000 -0700", "Sat,  3 Apr 2027 13:05:09.250 +0200", "2027-04-03T13:05:09.25+02:00"},
		{"2006-01-02T15:04:05Z", "2027-04-03T13:05:09Z", "2027-04-03T13:05:09Z"},
		{"yyyy-MM-dd'T'HH:mm:ss'Z'", "2027-04-03T13:05:09Z", "2027-04-03T13:05:09Z"},
		{"yyyy-MM-ddTHH:mm:ss.SSSXXX", "2027-04-03T13:05:09.007+02:00", "2027-04-03T13:05:09.007+02:00"},
		{"dd.mm.yyyy hh:MM", "03.04.2027 13:05", "2027-04-03T13:05:00"},
		{"h:mm a, M/D/YYYY", "12:05 am, 4/3/2027", "2027-04-03T00:05:00"},
		{"HH:mm:ss.DD.MM.YYYY", "13:05:09.03.04.2027", "2027-04-03T13:05:09"},
		{"06 DD.MM.YYYY", "06 03.04.2027", "2027-04-03"},
		{"DD.MM.YYYY r.", "03.04.2027 r.", "2027-04-03"},
		{"YYYY年M月D日", "2027年4月3日", "2027-04-03"},
		{"%Y%j %I:%M %p", "2027093 01:05 PM", "2027-04-03T13:05:00"},
		{"01-02-2006", "04-03-2027", "2027-04-03"},
		{"010206", "040327", "2027-04-03"},
		{"%-d %b %Y %-H:%M", "3 Apr 2027 7:05", "2027-04-03T07:05:00"},
		{"DD.MM.YY", "03.04.68", "2068-04-03"},
		{"DD.MM.YY", "03.04.69", "1969-04-03"},
	} {
		require.Equal(t, c[2], readDate(flow.Field{Layout: c[0]}, c[1]), c[0])
	}
	for layout, want := range map[string]string{
		"01.02.2006": "the month would be read before the day", "1.2.06": "the month would be read before the day",
		"2006-02-01": "the day would be read before the month", "31.12.2006": "other digits", "25.06.2024": "other digits",
		"DD.MM.2006": "not spell a year", "DD.MM.06": "not spell a year", "YYYY-MM": "not spell a year", "31.12.2027": "not spell a year",
		"ddd DD.MM.YYYY": "has ddd", "%d.%m.%Y %T": "has %T", "DD.MM.YYY": "has YYY", "YYYY-MM-DD mm": "the month twice",
		"YYYY-MM-DD mm:ss": "time would be lost", "YYYY-MM-DD HH:ss": "time would be lost", "02.01.2006 03:04": "no AM or PM",
		"%d.%m.%Y %I:%M": "no AM or PM", "YYYYMD": "nothing between them",
	} {
		got := readDate(flow.Field{Layout: layout}, "")
		require.Contains(t, got, "mistake: layout", layout)
		require.Contains(t, got, want, layout)
	}
}

func TestDateSettings(t *testing.T) {
	months := []string{"janv.", "févr.", "mars", "avr.", "mai", "juin", "juil.", "août", "sept.", "oct.", "nov.", "déc."}
	require.Equal(t, "1930-04-03", readDate(flow.Field{Layout: "DDMMYY", YearsFrom: 1930}, "030430"))
	require.Equal(t, "2029-04-03", readDate(flow.Field{Layout: "DDMMYY", YearsFrom: 1930}, "030429"))
	require.Contains(t, readDate(flow.Field{Layout: "DDMMYYYY", YearsFrom: 1930}, ""), "mistake: years_from")
	require.Equal(t, "2027-08-03", readDate(flow.Field{Months: months}, "3 AOÛT 2027"))
	require.Equal(t, "2027-12-03", readDate(flow.Field{Layout: "D MMM YYYY", Months: months}, "3 déc. 2027"))
	require.Contains(t, readDate(flow.Field{}, "3 mars 2027"), `has "mars" where a month should be; give the field months`)
	require.Equal(t, "invalid: "+errNoDate.Error(), readDate(flow.Field{}, "Mon, 04 Jan 2027 05:29:41 GMT"))
	require.Contains(t, readDate(flow.Field{Months: months[1:]}, ""), "mistake: months has 11 names")
	require.Equal(t, "2027-07-03T10:00:00+02:00", readDate(flow.Field{Zones: map[string]string{"CEST": "+02:00"}}, "2027-07-03 10:00 CEST"))
	require.Contains(t, readDate(flow.Field{Layout: "DD.MM.YYYY HH:mm z"}, "03.07.2027 10:00 IST"), `has "IST" where a zone should be; state its offset in the field's zones`)
	require.Contains(t, readDate(flow.Field{Zones: map[string]string{"CET": "Europe/Berlin"}}, ""), "mistake: zones")
}

func TestDatesAgreeWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		want := time.Unix(random.Int64N(3e9), random.Int64N(1e9)).In(time.FixedZone("", (random.IntN(100)-50)*900))
		for _, layout := range []string{time.RFC3339Nano, "20060102T150405.999999999Z0700", "2006-002 15:04:05.000000000 -07:00", "Jan 2, 2006 3:04:05.999999999 PM Z07:00"} {
			text := want.Format(layout)
			require.Equal(t, want.Format(time.RFC3339Nano), readDate(flow.Field{Layout: layout}, text), layout)
			got, ok := ParseDate([]byte(text))
			require.True(t, ok && got.Equal(want), "%s gives %v", text, got)
		}
	}
}

// FuzzLayout checks that whatever a layout reads is an ISO date that reads as itself, and has a time if the layout has.
func FuzzLayout(f *testing.F) {
	f.Add("DD.MM.YYYY HH:mm:ss.SSS z", "03.04.2027 13:05:09.250 +02")
	f.Add("Jan _2 06 3:04pm", "Apr  3 27 1:05pm")
	f.Add("%Y%j'Z'", "2027093Z")
	f.Add("", "2026-W53-5T24:00")
	f.Fuzz(func(t *testing.T, layout, text string) {
		format, err := newDateFormat(&flow.Field{Layout: layout})
		if err != nil {
			return
		}
		m, err := format.read([]byte(text))
		if err != nil {
			return
		}
		iso := string(m.appendISO(nil))
		require.Equal(t, iso, readDate(flow.Field{}, iso))
		if layout != "" {
			require.Equal(t, has(format.parts, hourUnit), m.hasTime)
		}
	})
}
