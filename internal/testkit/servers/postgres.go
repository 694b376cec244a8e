//go:build unix

package servers

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
)

// DatabasePassword is the password of the user tranche, on PostgreSQL and MariaDB.
const DatabasePassword = "database-secret"

// SQL is a database server with one user, who may do anything.
type SQL struct {
	Server
	// Scheme is postgres or mysql.
	Scheme string
	// Address is host:port.
	Address string

	open      func(database string) (*sql.DB, error)
	databases atomic.Int64
}

// URL names one of the server's databases.
func (s *SQL) URL(database string) string {
	return fmt.Sprintf("%s://tranche:%s@%s/%s", s.Scheme, DatabasePassword, s.Address, database)
}

// Database creates an empty database. Its connections take several statements at once.
func (s *SQL) Database(t testing.TB) (url string, db *sql.DB) {
	t.Helper()
	name := fmt.Sprint("test", s.databases.Add(1))
	require.NoError(t, s.exec("CREATE DATABASE "+name))
	db, err := s.open(name)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return s.URL(name), db
}

func (s *SQL) exec(statement string) error {
	db, err := s.open(s.Scheme) // each server has a database of that name
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	_, err = db.Exec(statement)
	return err
}

// StartPostgres starts PostgreSQL, which does not sync its files. Further arguments go to the server.
func StartPostgres(t testing.TB, arguments ...string) *SQL {
	t.Helper()
	testkit.Program(t, "initdb")
	testkit.Program(t, "postgres")
	d := newDaemon(t)
	port := FreePort(t)
	cluster, err := NewPostgresCluster()
	require.NoError(t, err)
	s := &SQL{Server: d, Scheme: "postgres", Address: loopback(port)}
	s.open = func(database string) (*sql.DB, error) { return sql.Open("pgx", s.URL(database)) }
	d.dir = cluster.Dir
	d.command = func() *exec.Cmd { return cluster.Command(port, append([]string{"-c", "fsync=off"}, arguments...)...) }
	d.ready = func() error { return s.exec("SELECT 1") }
	t.Cleanup(func() {
		if d.process != nil { // a killed server would leave its shared memory behind
			d.process.signal(syscall.SIGQUIT)
			d.process.signal(syscall.SIGCONT)
			<-d.process.exited
		}
		_ = os.RemoveAll(cluster.Dir)
	})
	d.Start()
	return s
}

// PostgresCluster is a new data folder for PostgreSQL, which the caller removes.
type PostgresCluster struct {
	Dir   string
	owner *syscall.Credential
}

// NewPostgresCluster runs initdb. PostgreSQL refuses to run as root, so root's cluster belongs to nobody.
func NewPostgresCluster() (*PostgresCluster, error) {
	dir, err := os.MkdirTemp("", "tranche-postgres-")
	if err != nil {
		return nil, err
	}
	c := &PostgresCluster{Dir: dir}
	password := filepath.Join(dir, "password")
	if os.Getuid() == 0 {
		const nobody = 65534
		c.owner = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(dir, nobody, nobody); err != nil {
			return nil, err
		}
	}
	if err := os.WriteFile(password, []byte(DatabasePassword), 0o644); err != nil {
		return nil, err
	}
	initdb := c.command("initdb", "-D", "data", "-U", "tranche", "--pwfile", password, "-A", "password", "-E", "UTF8", "--no-locale", "--no-sync")
	if out, err := initdb.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb: %w\n%s", err, out)
	}
	return c, nil
}

// Command runs the server on loopback, with the user tranche.
func (c *PostgresCluster) Command(port int, arguments ...string) *exec.Cmd {
	return c.command("postgres", append([]string{"-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(port), "-k", ""}, arguments...)...)
}

func (c *PostgresCluster) command(program string, arguments ...string) *exec.Cmd {
	command := exec.Command(program, arguments...)
	// A link may lie in a folder that the owner cannot enter.
	if path, err := filepath.EvalSymlinks(command.Path); err == nil {
		command.Path = path
		command.Args[0] = path
	}
	command.Dir = c.Dir
	command.SysProcAttr = ownGroup()
	command.SysProcAttr.Credential = c.owner
	return command
}
