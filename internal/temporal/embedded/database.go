package embedded

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strconv"
	"sync/atomic"

	"github.com/jmoiron/sqlx"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	temporalsql "go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/common/resolver"

	"example.com/tranche/internal/temporal/embedded/sqlitefile"
)

// database is one SQLite file, as Temporal's SQLite plugin sees it.
type database struct {
	config *config.SQL
	file   *sqlitefile.File
	pool   *sql.DB
}

// databasesOpened makes each configuration differ, so that each gets a handle of its own.
var databasesOpened atomic.Int64

// openDatabase makes Temporal's SQLite plugin use a connection of package sqlitefile. The plugin's own connection
// compiles every statement anew and is never closed, and the plugin has no option for another. But it keeps one handle
// for each configuration. So it is made to open an empty database in memory, and the pool inside that handle is
// exchanged before the server asks for it.
//
// onDamage, unless it is nil, is called whenever SQLite finds the file damaged.
func openDatabase(path string, onDamage func(error)) (*database, error) {
	cfg := &config.SQL{
		PluginName:        sqlite.PluginName,
		DatabaseName:      ":memory:",
		ConnectAttributes: map[string]string{"application_id": strconv.FormatInt(databasesOpened.Add(1), 10)},
	}
	plugin, err := temporalsql.NewSQLDB(sqlplugin.DbKindUnknown, cfg, resolver.NewNoopResolver(), log.NewNoopLogger(), metrics.NoopMetricsHandler)
	if err != nil {
		return nil, fmt.Errorf("load Temporal's SQLite plugin: %w", err)
	}
	field := reflect.ValueOf(plugin).Elem().FieldByName("db")
	if !field.IsValid() || field.Type() != reflect.TypeFor[*sqlx.DB]() {
		return nil, errors.New("this program was built with a Temporal server version that it does not support")
	}
	file, err := sqlitefile.Open(path, onDamage)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", filepath.Base(path), err)
	}
	handle := (*sqlx.DB)(field.UnsafePointer())
	_ = handle.Close()
	handle.DB = file.Pool()
	return &database{config: cfg, file: file, pool: handle.DB}, nil
}

func (d *database) close() { d.file.Close() }
