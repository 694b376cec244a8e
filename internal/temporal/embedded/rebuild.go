package embedded

import (
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"example.com/tranche/internal/store/disk"
)

// The database holds only the state of workflows, and the store says all that they have yet to do. So a database that
// cannot be used is never repaired. It is set aside for an empty one, in which unfinished documents get new workflows.
const (
	// asideFolder has the last database that was given up.
	asideFolder = "db.set-aside"
	// damageFile tells the next host, in whichever process, what a server has found wrong with its database.
	damageFile = "damaged"
	// maxCheckedBytes is the size up to which a file is checked whole at each start. In a larger one that would hold up
	// every command, so its damage is found when it is read.
	maxCheckedBytes = 8 << 20
)

// damageReport records the first damage that is found in a database.
type damageReport struct {
	path  string
	once  sync.Once
	found chan struct{}
}

func newDamageReport(dir string) *damageReport {
	return &damageReport{path: filepath.Join(dir, databaseFolder, damageFile), found: make(chan struct{})}
}

// report records damage, and returns its argument.
func (d *damageReport) report(cause error) error {
	d.once.Do(func() {
		_ = os.WriteFile(d.path, []byte(cause.Error()), 0o600) // If this fails, the next host finds the damage anew.
		close(d.found)
	})
	return cause
}

func (d *damageReport) reported() bool {
	select {
	case <-d.found:
		return true
	default:
		return false
	}
}

// whyUnusable says what is known to be wrong with the database before it is opened, or returns "".
func whyUnusable(dir string) (string, error) {
	dir = filepath.Join(dir, databaseFolder)
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if cause, err := os.ReadFile(filepath.Join(dir, damageFile)); err == nil {
		return "it is damaged: " + string(cause), nil
	}
	for _, name := range []string{formatFile, historyFile, visibilityFile} {
		if _, err := os.Stat(filepath.Join(dir, name)); errors.Is(err, fs.ErrNotExist) {
			return "its file " + name + " is missing", nil
		}
	}
	stamp, err := os.ReadFile(filepath.Join(dir, formatFile))
	if err != nil {
		return "", fmt.Errorf("read the data folder: %w", err)
	}
	found := strings.TrimSpace(string(stamp))
	if found != format {
		return fmt.Sprintf("it has format %.60q, and this program reads %q", found, format), nil
	}
	return "", nil
}

// SetAside gives up the data folder's database, if it has one. It returns ErrHosted while a server runs.
func SetAside(dataDir string) error {
	dir := folder(dataDir)
	if _, err := os.Stat(filepath.Join(dir, databaseFolder)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	holder := &Server{}
	defer holder.Close()
	if err := holder.lock(dir); err != nil {
		return err
	}
	return setAside(dir)
}

func setAside(dir string) error {
	aside := filepath.Join(dir, asideFolder)
	if err := os.RemoveAll(aside); err != nil {
		return fmt.Errorf("remove the database that was set aside before: %w", err)
	}
	if err := os.Rename(filepath.Join(dir, databaseFolder), aside); err != nil {
		return fmt.Errorf("set Temporal's database aside: %w", err)
	}
	return disk.SyncFolder(dir)
}

// check looks for damage that SQLite would meet only later, or never.
func (d *database) check(path string, damage *damageReport) error {
	if err := d.checkSchema(path, damage); err != nil {
		return err
	}
	return d.checkPages(path, damage)
}

// checkSchema compares the tables' definitions with their hash from the first start. A changed letter in a column's
// name leaves a file that SQLite finds sound and Temporal cannot use.
func (d *database) checkSchema(path string, damage *damageReport) error {
	name := filepath.Base(path)
	var schema sql.NullString
	if err := d.pool.QueryRow("SELECT group_concat(sql ORDER BY name) FROM sqlite_schema").Scan(&schema); err != nil {
		return fmt.Errorf("read the tables of %s: %w", name, err)
	}
	if !schema.Valid {
		return damage.report(fmt.Errorf("%s has no tables", name))
	}
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(schema.String)))
	known, _ := os.ReadFile(path + ".schema")
	if len(known) != len(hash) {
		// No whole hash has been saved yet. If this fails too, the next start tries again.
		_ = os.WriteFile(path+".schema", []byte(hash), 0o600)
		return nil
	}
	if string(known) != hash {
		return damage.report(fmt.Errorf("the tables of %s have changed", name))
	}
	return nil
}

// checkPages has SQLite read the whole file, if it is small.
func (d *database) checkPages(path string, damage *damageReport) error {
	name := filepath.Base(path)
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Size() > maxCheckedBytes {
		return nil
	}
	var verdict string
	if err := d.pool.QueryRow("PRAGMA quick_check(1)").Scan(&verdict); err != nil {
		return fmt.Errorf("check %s: %w", name, err)
	}
	if verdict != "ok" {
		return damage.report(fmt.Errorf("%s fails SQLite's check", name))
	}
	return nil
}

// identity tells a database from the one that replaces it.
func (d *database) identity(damage *damageReport) (string, error) {
	var id string
	err := d.pool.QueryRow("SELECT hex(id) FROM namespaces WHERE name = ?", Namespace).Scan(&id)
	if errors.Is(err, sql.ErrNoRows) {
		return "", damage.report(errors.New("its namespace is missing"))
	}
	if err != nil {
		return "", fmt.Errorf("read the namespace: %w", err)
	}
	return id, nil
}
