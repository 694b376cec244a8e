package embedded

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"go.temporal.io/server/common/headers"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/schema/sqlite"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/durationpb"

	"example.com/tranche/internal/store/disk"
)

const (
	databaseFolder = "db"
	// There are two files, so that writing the search index never holds up a workflow.
	historyFile    = "history.db"
	visibilityFile = "visibility.db"
	formatFile     = "format"
	// format names the server's release, because its SQLite schema changes between releases and has no check of its own.
	format = "tranche 1, temporal " + headers.ServerVersion

	// retention is how long a closed workflow can be seen and reset.
	retention = 30 * 24 * time.Hour
)

// createDatabase makes the database folder, whole or not at all, unless it exists. The caller holds the lock.
func createDatabase(dir string) error {
	final := filepath.Join(dir, databaseFolder)
	if _, err := os.Stat(final); err == nil {
		return nil
	}
	draft := final + ".new"
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	if err := os.Mkdir(draft, 0o700); err != nil {
		return err
	}
	var schema schema
	if err := sqlite.SetupSchemaOnDB(&schema); err != nil {
		return fmt.Errorf("read Temporal's schema: %w", err)
	}
	var files errgroup.Group
	files.Go(func() error { return createFile(filepath.Join(draft, historyFile), schema.history, createNamespace) })
	files.Go(func() error { return createFile(filepath.Join(draft, visibilityFile), schema.visibility) })
	files.Go(func() error {
		stamp := filepath.Join(draft, formatFile)
		return errors.Join(os.WriteFile(stamp, []byte(format+"\n"), 0o600), syncFile(stamp))
	})
	if err := errors.Join(files.Wait(), disk.SyncFolder(draft)); err != nil {
		return err
	}
	if err := os.Rename(draft, final); err != nil {
		return err
	}
	return errors.Join(disk.SyncFolder(dir), disk.SyncFolder(filepath.Dir(dir)))
}

func syncFile(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0) // Windows syncs only what is open for writing.
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// createFile makes a database file with the given tables, and then has each of fill add to it.
func createFile(path string, statements []string, fill ...func(*database) error) error {
	// SQLite would make the file readable by all, and gives its log the same mode.
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	db, err := openDatabase(path, nil)
	if err != nil {
		return err
	}
	defer db.file.Wait()
	defer db.close()
	if _, err := db.pool.Exec(strings.Join(statements, "\n")); err != nil {
		return fmt.Errorf("create the tables of %s: %w", filepath.Base(path), err)
	}
	for _, step := range fill {
		if err := step(db); err != nil {
			return err
		}
	}
	return db.file.Sync()
}

func createNamespace(db *database) error {
	namespace, err := sqlite.NewNamespaceConfig(clusterName, Namespace, false, nil)
	if err != nil {
		return err
	}
	settings := namespace.Detail.Config
	settings.Retention = durationpb.New(retention)
	for i, name := range SearchAttributes {
		settings.CustomSearchAttributeAliases[fmt.Sprintf("Keyword%02d", i+1)] = name
	}
	return sqlite.CreateNamespaces(db.config, namespace)
}

// schema poses as a database, to collect the statements of Temporal's schema. They are then run in one transaction
// for each file.
type schema struct {
	sqlplugin.AdminDB
	history, visibility []string
}

// usedIndex matches the visibility indexes worth their cost. Temporal has some sixty, and rewrites them all at every
// change of a workflow. A search on any other column still works, by a scan.
var usedIndex = regexp.MustCompile(`^CREATE INDEX (default_idx|by_(workflow_id|status|parent_workflow_id|root_workflow_id|keyword_0[23]))\s`)

func (s *schema) Exec(statement string, _ ...any) error {
	switch {
	case !strings.Contains(statement, "executions_visibility"):
		s.history = append(s.history, statement)
	case !strings.HasPrefix(statement, "CREATE INDEX") || usedIndex.MatchString(statement):
		s.visibility = append(s.visibility, statement)
	}
	return nil
}
