package changes

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	oracle "github.com/sijms/go-ora/v2"
)

// dialect is all that differs between databases.
type dialect struct {
	connector func(*url.URL) (driver.Connector, error)
	// quote stands around a quoted name.
	quote string
	// maxIDs is the longest list of ids in one statement.
	maxIDs int
	// in adds ids to a statement's arguments, and returns the SQL that replaces IN (:ids).
	in func(arguments []any, ids []string) (string, []any)
	// query runs a query of a poll.
	query func(context.Context, *snapshot, statement, receiver) error
	// plain and snapshot are the options of an ordinary transaction, and of one that reads a consistent snapshot.
	plain, snapshot sql.TxOptions
	// beginSnapshot is the statement that starts a snapshot, for a driver that takes no options.
	beginSnapshot string
	// setIdleTimeout returns the statement that makes the server end a transaction whose client has been silent for too
	// long.
	setIdleTimeout func(time.Duration) string
	// remove returns the statement that deletes, or with keep_rows marks, tracking rows.
	remove func(n names, keep bool, rows []string) (string, []any)
	// removesRanges says that a range of tracking rows can be removed without waiting for a row beyond its ends.
	removesRanges bool
	// kinds has the column types that are not written as their Go value suggests.
	kinds map[string]kind
	// upperCasesNames says that the database spells unquoted names in capitals.
	upperCasesNames bool
	// bindsPadding says that a bound text equals a CHAR value only if it has the same trailing spaces.
	bindsPadding bool
	// triggersBesideTable says that a trigger looks for a bare name in its table's database, not in the installer's.
	triggersBesideTable bool
	ddl                 string
}

var dialects = map[string]*dialect{
	"postgres": &postgresDialect, "postgresql": &postgresDialect, "mysql": &mysqlDialect, "mariadb": &mysqlDialect, "oracle": &oracleDialect,
}

var (
	readCommitted  = sql.TxOptions{Isolation: sql.LevelReadCommitted}
	repeatableRead = sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}
)

var postgresDialect = dialect{
	connector: func(u *url.URL) (driver.Connector, error) {
		config, err := pgx.ParseConfig(u.String())
		if err != nil {
			return nil, err
		}
		config.RuntimeParams["client_encoding"] = "UTF8"
		config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "tranche")
		return stdlib.GetConnector(*config), nil
	},
	quote: `"`, maxIDs: 10_000, in: inArray, query: queryPostgres, plain: readCommitted, snapshot: repeatableRead,
	setIdleTimeout: func(d time.Duration) string {
		return fmt.Sprint("SET LOCAL idle_in_transaction_session_timeout = ", d.Milliseconds())
	},
	remove: removeIn(inArray), removesRanges: true,
	kinds: map[string]kind{"NUMERIC": number, "FLOAT4": singleFloat, "DATE": date, "TIMESTAMPTZ": instant, "BYTEA": blob, "BPCHAR": padded},
	ddl:   postgresDDL,
}

var mysqlDialect = dialect{
	connector: func(u *url.URL) (driver.Connector, error) {
		config, err := mysql.ParseDSN("tcp(" + u.Host + ")/" + strings.TrimPrefix(u.EscapedPath(), "/") + "?" + u.RawQuery)
		if err != nil || u.Query().Has("password") {
			return nil, errors.Join(err, errors.New("the password goes before the host"))
		}
		config.User = u.User.Username()
		config.Logger = &mysql.NopLogger{}
		config.Passwd, _ = u.User.Password()
		config.ParseTime = false
		config.InterpolateParams = false
		config.MultiStatements = false
		// The server gives a TIMESTAMP in the session's time zone, and does not say which that is.
		if config.Params == nil {
			config.Params = map[string]string{}
		}
		config.Params["time_zone"] = "'+00:00'"
		return mysql.NewConnector(config)
	},
	quote: "`", maxIDs: 10_000, in: inList(func(int) string { return "?" }), query: queryAny, plain: readCommitted, snapshot: repeatableRead,
	setIdleTimeout: func(d time.Duration) string {
		return fmt.Sprint("SET SESSION wait_timeout = ", max(int(d.Seconds()), 1))
	},
	// With IN the server may scan the table, and then waits for every row that a writer has yet to commit.
	remove: func(n names, keep bool, rows []string) (string, []any) {
		join := fmt.Sprintf("JSON_TABLE(?, '$[*]' COLUMNS (tranche_row BIGINT PATH '$')) j STRAIGHT_JOIN %s t ON t.%s = j.tranche_row", n.Tracking, n.Sequence)
		arguments := []any{"[" + strings.Join(rows, ",") + "]"}
		if keep {
			return fmt.Sprintf("UPDATE %s SET t.%s = 'Y'", join, n.Processed), arguments
		}
		return "DELETE t FROM " + join, arguments
	},
	kinds: map[string]kind{
		"DECIMAL": number, "UNSIGNED BIGINT": number, "DATETIME": spacedTime, "TIMESTAMP": spacedTimeUTC, "BIT": bits,
		"BINARY": blob, "VARBINARY": blob, "TINYBLOB": blob, "BLOB": blob, "MEDIUMBLOB": blob, "LONGBLOB": blob, "GEOMETRY": blob,
	},
	triggersBesideTable: true, ddl: mysqlDDL,
}

var inNumbered = inList(func(index int) string { return ":" + strconv.Itoa(index) })

var oracleDialect = dialect{
	connector: func(u *url.URL) (driver.Connector, error) {
		_, err := oracle.ParseConfig(u.String())
		return oracle.NewConnector(u.String()), err
	},
	// The driver takes no transaction options, and Oracle no list of more than 1,000.
	quote: `"`, maxIDs: 1000, in: inNumbered, query: queryAny, beginSnapshot: "SET TRANSACTION READ ONLY", remove: removeIn(inNumbered),
	kinds: map[string]kind{
		"NUMBER": number, "CHAR": padded, "RAW": blob, "LongRaw": blob, "OCIBlobLocator": blob,
		"TIMESTAMPTZ": instant, "TimeStampTZ_DTY": instant, "TimeStampeLTZ": instant, "TimeStampLTZ_DTY": instant,
	},
	upperCasesNames: true, bindsPadding: true, ddl: oracleDDL,
}

// bindable returns an id in the form in which a query will find it again: with its padding only where that counts.
func (d *dialect) bindable(c *cell) []byte {
	if d.bindsPadding {
		return c.text
	}
	return c.id()
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// inArray binds one array as text, which the server reads as the column's own type.
func inArray(arguments []any, ids []string) (string, []any) {
	var array strings.Builder
	separator := `{"`
	for _, id := range ids {
		array.WriteString(separator)
		array.WriteString(arrayEscapes.Replace(id))
		separator = `","`
	}
	array.WriteString(`"}`)
	return fmt.Sprintf("= ANY($%d)", len(arguments)+1), append(arguments, array.String())
}

// inList binds each id as an argument of its own.
func inList(placeholder func(index int) string) func([]any, []string) (string, []any) {
	return func(arguments []any, ids []string) (string, []any) {
		placeholders := make([]string, len(ids))
		for i, id := range ids {
			arguments = append(arguments, id)
			placeholders[i] = placeholder(len(arguments))
		}
		return "IN (" + strings.Join(placeholders, ",") + ")", arguments
	}
}

// removeIn returns a dialect's remove, for a database where IN serves.
func removeIn(in func([]any, []string) (string, []any)) func(names, bool, []string) (string, []any) {
	return func(n names, keep bool, rows []string) (string, []any) {
		list, arguments := in(nil, rows)
		return n.removal(keep, list), arguments
	}
}
