//go:build unix

package servers

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	_ "github.com/go-sql-driver/mysql" // the driver
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/testkit"
)

// StartMariaDB starts MariaDB, which does not sync at each commit.
func StartMariaDB(t testing.TB) *SQL {
	t.Helper()
	program := testkit.Program(t, "mariadbd")
	install := testkit.Program(t, "mariadb-install-db")
	return startMySQLKind(t, program, install, "--skip-test-db", "--innodb-log-file-size=16M")
}

// StartMySQL starts the program that TRANCHE_TEST_MYSQLD names, and skips the test without one. The PATH will not do,
// since MariaDB also goes by mysqld.
func StartMySQL(t testing.TB) *SQL {
	t.Helper()
	testkit.Slow(t)
	program := os.Getenv("TRANCHE_TEST_MYSQLD")
	if program == "" {
		t.Skip("optional server: TRANCHE_TEST_MYSQLD does not name MySQL's mysqld")
	}
	return startMySQLKind(t, program, program, "--initialize-insecure", "--mysqlx=off", "--sync-binlog=0")
}

func startMySQLKind(t testing.TB, program, install, installOption string, own ...string) *SQL {
	t.Helper()
	d := newDaemon(t)
	port := FreePort(t)
	options := append([]string{
		"--no-defaults", "--datadir=" + filepath.Join(d.dir, "data"), "--tmpdir=" + d.dir,
		"--innodb-flush-log-at-trx-commit=2", "--skip-name-resolve", "--character-set-server=utf8mb4",
	}, own...)
	if os.Getuid() == 0 {
		options = append(options, "--user=root")
	}
	out, err := exec.Command(install, append(options, installOption)...).CombinedOutput()
	require.NoError(t, err, string(out))

	user := writeFile(t, d.dir, "user.sql", fmt.Sprintf(
		"CREATE USER IF NOT EXISTS tranche@'127.0.0.1' IDENTIFIED BY '%s';\nGRANT ALL ON *.* TO tranche@'127.0.0.1';\n", DatabasePassword))
	s := &SQL{Server: d, Scheme: "mysql", Address: loopback(port)}
	s.open = func(database string) (*sql.DB, error) {
		return sql.Open("mysql", fmt.Sprintf("tranche:%s@tcp(%s)/%s?multiStatements=true", DatabasePassword, s.Address, database))
	}
	d.command = func() *exec.Cmd {
		return exec.Command(program, append(options, "--bind-address=127.0.0.1", fmt.Sprint("--port=", port), "--socket=socket", "--init-file="+user)...)
	}
	d.ready = func() error { return s.exec("SELECT 1") }
	d.Start()
	return s
}
