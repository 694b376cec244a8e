package changes

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sameAsAnyDriver reads values of many types with queryPostgres, and with queryAny.
func sameAsAnyDriver(e *erp) {
	if !e.postgres() {
		e.Skip("only PostgreSQL has a query of its own")
	}
	var columns []string
	for kind, values := range map[string][]string{
		"int2": {"-32768"}, "int4": {"0"}, "int8": {"-9223372036854775808"}, "oid": {"4294967295"}, "xid": {"7"}, "cid": {"8"}, "xid8": {"9"},
		"numeric": {"-0.0100", "NaN", "1e30"}, "float4": {"0.1", "NaN"}, "float8": {"1e21", "-Infinity"}, "money": {"1.5"}, "bool": {"t", "f"},
		"text": {"", `é"\`}, "varchar(9)": {"007"}, "char(5)": {"a"}, "name": {"n"}, `"char"`: {"c"}, "bytea": {"", `\x00ff`}, "bit(3)": {"101"},
		"date": {"0999-12-31", "infinity"}, "timestamp": {"2027-03-28 02:30:00.120", "-infinity"}, "timestamptz": {"2027-01-02 12:00+02"},
		"time": {"12:30"}, "timetz": {"12:30+02"}, "interval": {"1 day"}, "json": {`{"a": 1}`, "null"}, "jsonb": {"[1.0]"},
		"uuid": {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"}, "inet": {"127.0.0.1"}, "int4[]": {"{1,NULL}"}, "int4range": {"[1,3)"},
		"point": {"(1,2)"}, "mood": {"glad"}, "amount": {"5"},
	} {
		for _, value := range values {
			columns = append(columns, fmt.Sprintf("'%s'::%s AS c%d", value, kind, len(columns)))
		}
		columns = append(columns, fmt.Sprintf("NULL::%s AS c%d", kind, len(columns)))
	}
	text := flowWith("track: {things: id}\nquery:\n  id: id\n  sql: |\n    SELECT id, " + strings.Join(columns, ", ") + " FROM things WHERE id IN (:ids)")
	e.install("CREATE TABLE things (id INT); CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN amount AS INT", text)
	e.exec("INSERT INTO things VALUES (1), (2), (3); DELETE FROM things WHERE id = 3")
	url := e.url
	// The second way is that of a connection through a pooler, where all values come as text.
	for _, mode := range []string{"cache_statement", "simple_protocol"} {
		e.url = url + map[bool]string{true: "&", false: "?"}[strings.Contains(url, "?")] + "default_query_exec_mode=" + mode
		e.open(text)
		own := e.take(false)
		require.Len(e, own, 2)
		general := *e.dialect
		general.query = queryAny
		e.dialect = &general
		assert.Equal(e, e.take(false), own, mode)
	}
}
