package changes

import (
	"errors"
	"regexp"
	"strings"

	"example.com/tranche/internal/codec/charset"
	"example.com/tranche/internal/flow"
)

// MaxTargets is the most targets of a flow that polls a database, which keeps a bit for each.
const MaxTargets = 64

type keys struct {
	// Changes polls a database's tracking table, in place of a connector.
	Changes *Settings `yaml:"changes,kind"`
}

var sourceKeys = flow.Extend[flow.Source, keys](flow.Order{Before: "match"})

// Of returns a flow's source.changes, or nil.
func Of(f *flow.Flow) *Settings { return sourceKeys.Of(f.Source).Changes }

func applies(f *flow.Flow) bool { return Of(f) != nil }

// Check implements flow.Checker.
func (k *keys) Check(f *flow.Flow, _ *flow.Source) error {
	if k.Changes == nil {
		return nil
	}
	f.Records = flow.Records{At: k.Changes.At, Exclusive: true, HasDeletes: true}
	return k.Changes.check(f)
}

// Settings polls a database's tracking table.
type Settings struct {
	At flow.Position
	// URL names the database.
	URL string `yaml:"url,required"`
	// Type is the kind of business object, as the tracking table names it.
	Type string `yaml:"type,required"`
	// Limit is the most objects in one poll.
	Limit int `yaml:"limit" default:"100000" min:"1"`
	// KeepRows marks tracking rows as processed instead of removing them.
	KeepRows bool `yaml:"keep_rows"`
	// TrackingTable has a row for each change, and ControlTable one for each type.
	TrackingTable string `yaml:"tracking_table" default:"tranche_changes"`
	ControlTable  string `yaml:"control_table" default:"tranche_control"`
	// Columns names their columns.
	Columns TrackingColumns `yaml:"columns"`
	// Track gives each table's column that holds the object's id. The first table is the object's own.
	Track []TrackedTable `yaml:"track"`
	// Query builds the objects.
	Query Query `yaml:"query,required"`
}

// SchemaName is the name of the settings in the JSON Schema.
func (*Settings) SchemaName() string { return "Changes" }

// TrackingColumns are the columns of the tracking and control tables. The defaults are the webMethods adapter's.
type TrackingColumns struct {
	// Sequence is the tracking row's own id, which ascends.
	Sequence string `yaml:"sequence" default:"web_transaction_id"`
	// Type is the kind of business object.
	Type string `yaml:"type" default:"transaction_type"`
	// Object is the business object's id.
	Object string `yaml:"object" default:"transaction_id"`
	// Change is 0 for an update, 1 for an insert and 2 for a delete.
	Change string `yaml:"change" default:"transaction_status"`
	// Processed is N while the row is open.
	Processed string `yaml:"processed" default:"processed_flag"`
	// ControlType and ControlStatus are the control table's.
	ControlType   string `yaml:"control_type" default:"transaction_type"`
	ControlStatus string `yaml:"control_status" default:"status"`
}

// TrackedTable is a table whose changes are changes of the object.
type TrackedTable struct {
	Table  string `yaml:",key"`
	Column string `yaml:",short"`
}

// Query selects objects, or rows that belong to them.
type Query struct {
	At   flow.Position
	Name string `yaml:",key"`
	// SQL has IN (:ids) where the list of ids goes.
	SQL string `yaml:"sql,required"`
	// ID is the column that identifies a row to its children.
	ID string `yaml:"id"`
	// Parent is the column that holds the parent's id.
	Parent string `yaml:"parent"`
	// Children are nested lists, by name.
	Children []Query `yaml:"children"`
}

// sqlName has no character that could end a name, a string or PostgreSQL's $tag$ quotes, or begin a comment.
const sqlName = `([\pL_][\pL\d_]*\$?[\pL\d_]*|"[\pL\d_ #-]+\$?[\pL\d_ #-]*")`

var (
	columnName = regexp.MustCompile(`^` + sqlName + `$`)
	tableName  = regexp.MustCompile(`^(` + sqlName + `\.)?` + sqlName + `$`)
	objectType = regexp.MustCompile(`^[\pL\d_][\pL\d_ ./-]{0,63}$`)
	// Strings, quoted names and comments are matched so that they are passed over.
	idsOrText = regexp.MustCompile(`(?is)'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|(\bIN\s*\(\s*:ids\s*\))`)
)

// AroundIDs returns the statement cut at each IN (:ids).
func (q *Query) AroundIDs() []string {
	var pieces []string
	text := strings.TrimRight(q.SQL, "; \t\r\n")
	from := 0
	for _, match := range idsOrText.FindAllStringSubmatchIndex(text, -1) {
		if match[2] >= 0 {
			pieces = append(pieces, text[from:match[2]])
			from = match[3]
		}
	}
	return append(pieces, text[from:])
}

// RequireTables fails on the first unset variable in the source, apart from the URL's.
func RequireTables(f *flow.Flow) error { return f.RequireSourceVariables("url") }

// check lets only names that are safe in SQL pass, and says how a poll's document is read.
func (c *Settings) check(f *flow.Flow) error {
	switch {
	case f.Read.Key.Given() && f.Read.Key.Text != c.Query.ID:
		return f.Read.Key.At.Errorf("with source.changes the key is query.id; remove read.key")
	case len(f.Read.Transactions) > 0 || charset.Override(f) != "":
		return f.Read.At.Errorf("with source.changes each object is one transaction; remove read.transaction and read.encoding")
	case len(f.Targets) > MaxTargets:
		return c.At.Errorf("a flow with source.changes can have at most %d targets", MaxTargets)
	case c.Query.ID == "":
		return c.Query.At.Errorf("the query needs id, the column that holds the object's id")
	case c.Query.Parent != "":
		return c.Query.At.Errorf("only a query under children has a parent")
	}
	f.Read.Format = flow.JSONL
	f.Read.Key = flow.Code{At: c.Query.At, Text: c.Query.ID}
	f.Read.RowsAreData = true // every object is a row of the query, however little it is like the others
	if RequireTables(f) != nil {
		return nil // a process that lacks the variables can work on the documents, and cannot poll
	}
	if !objectType.MatchString(c.Type) {
		return c.At.Errorf("changes.type must be up to 64 letters, digits, spaces, dots, slashes, dashes and underscores")
	}
	n := c.Columns
	tables := []string{c.TrackingTable, c.ControlTable}
	columns := []string{n.Sequence, n.Type, n.Object, n.Change, n.Processed, n.ControlType, n.ControlStatus}
	for _, t := range c.Track {
		tables = append(tables, t.Table)
		columns = append(columns, t.Column)
	}
	return errors.Join(c.checkNames("table", tableName, tables), c.checkNames("column", columnName, columns), c.Query.check())
}

func (c *Settings) checkNames(kind string, allowed *regexp.Regexp, names []string) error {
	for _, name := range names {
		if !allowed.MatchString(name) {
			return c.At.Errorf(`%q is not the name of a %s; write it as in SQL, such as po_lines or '"Order Lines"'`, name, kind)
		}
	}
	return nil
}

func (q *Query) check() error {
	if len(q.AroundIDs()) == 1 {
		return q.At.Errorf("the query's sql needs IN (:ids), where the ids are bound")
	}
	if q.ID == "" && q.Children != nil {
		return q.At.Errorf("query %s has children, so it needs id, the column that their parent refers to", q.Name)
	}
	for _, child := range q.Children {
		if child.Parent == "" {
			return child.At.Errorf("query %s needs parent, the column that holds the id of the row it belongs to", child.Name)
		}
		if err := child.check(); err != nil {
			return err
		}
	}
	return nil
}
