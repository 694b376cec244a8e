package changes

import (
	"cmp"
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"
)

// decodedTypes are the types whose text depends on the server's settings, or is not that of JSON. The driver decodes
// their values, and all others come as text.
var decodedTypes = pgx.QueryResultFormatsByOID{
	pgtype.BoolOID:        pgx.BinaryFormatCode,
	pgtype.ByteaOID:       pgx.BinaryFormatCode,
	pgtype.DateOID:        pgx.BinaryFormatCode,
	pgtype.Float4OID:      pgx.BinaryFormatCode,
	pgtype.Float8OID:      pgx.BinaryFormatCode,
	pgtype.TimestampOID:   pgx.BinaryFormatCode,
	pgtype.TimestamptzOID: pgx.BinaryFormatCode,
}

// queryPostgres gives what queryAny does. It copies texts and numbers straight from the driver's buffer, whereas
// database/sql makes a Go value of each.
func queryPostgres(ctx context.Context, s *snapshot, query statement, to receiver) error {
	return s.connection.Raw(func(driverConnection any) error {
		connection := driverConnection.(*stdlib.Conn).Conn()
		rows, err := connection.Query(ctx, query.text, append([]any{decodedTypes}, query.arguments...)...)
		if err != nil {
			return err
		}
		defer rows.Close()
		// A query that fails may have no columns, and shows its error only when a row is asked for.
		more := rows.Next()
		if err := rows.Err(); err != nil {
			return err
		}
		columns, readers := describePostgres(connection.TypeMap(), rows.FieldDescriptions())
		cells, err := to.describe(columns)
		for ; more && err == nil; more = rows.Next() {
			err = readCells(cells, readers, rows.RawValues())
			if err == nil {
				err = to.row()
			}
		}
		return cmp.Or(err, rows.Err())
	})
}

// cellReader puts a value that is not NULL into a cell.
type cellReader func(c *cell, value []byte) error

func describePostgres(types *pgtype.Map, fields []pgconn.FieldDescription) (columns []column, readers []cellReader) {
	for _, field := range fields {
		described := column{name: field.Name}
		known, isKnown := types.TypeForOID(field.DataTypeOID)
		if isKnown {
			described.databaseType = strings.ToUpper(known.Name)
		}
		columns = append(columns, described)
		readers = append(readers, readerOf(types, known, field))
	}
	return columns, readers
}

func readerOf(types *pgtype.Map, known *pgtype.Type, field pgconn.FieldDescription) cellReader {
	switch field.DataTypeOID {
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID, pgtype.CIDOID, pgtype.XIDOID:
		return (*cell).setDigits
	}
	if _, decoded := decodedTypes[field.DataTypeOID]; !decoded {
		return (*cell).setText
	}
	return func(c *cell, value []byte) error {
		decoded, err := known.Codec.DecodeDatabaseSQLValue(types, field.DataTypeOID, field.Format, value)
		if err != nil {
			return err
		}
		return c.Scan(decoded)
	}
}

func readCells(cells []cell, readers []cellReader, values [][]byte) (err error) {
	for i, value := range values {
		if value == nil {
			err = cells[i].Scan(nil)
		} else {
			err = readers[i](&cells[i], value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
