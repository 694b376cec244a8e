// Package embedded hosts the Temporal server and its web UI in this process, on SQLite in the data folder.
//
// One data folder has at most one server. It listens on loopback only, lets in only those who can read the folder's
// key, calls out to nobody, and prints nothing. It has made a change durable before it answers, so the process may
// exit or be killed at any moment.
package embedded

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"
	"go.temporal.io/server/temporal"

	"example.com/tranche/internal/temporal/embedded/direct"
)

// Namespace is the one namespace of an embedded server.
const Namespace = "default"

// SearchAttributes are the keyword search attributes of Tranche's workflows. Their order is part of the stored format.
var SearchAttributes = []string{"Flow", "Document", "BusinessKey", "Outcome"}

// ErrHosted is returned by Start when the data folder has a server already, or one is starting.
var ErrHosted = errors.New("the data folder has a Temporal server already")

// Server is a running Temporal server with its web UI.
type Server struct {
	// Address is where other processes reach the server.
	Address Address
	// Direct is the frontend's own address, which saves this process a hop.
	Direct string
	// Calls saves this process the wire as well.
	Calls *direct.Calls
	// Key is what every port of the server asks for.
	Key Key
	// Rebuilt says why this server has set the database aside and begun an empty one. Usually it is "".
	Rebuilt string

	// services has the addresses of the frontend and of the internal services.
	services []string
	// databaseID tells this database from one that replaces it.
	databaseID string
	damage     *damageReport
	// cleanUps are what Close runs, last first.
	cleanUps []func()
	closing  sync.Once
}

// Start runs a server on the data folder, with a new database if it has none that can be used. It listens on the ports
// of last, the address of the server that it replaces, or else on the usual ones, or else on free ones.
func Start(dataDir string, last Address) (*Server, error) {
	s, err := tryStart(folder(dataDir), last)
	if err != nil && s.damage.reported() {
		// The first try has recorded the damage, so this one sets the database aside.
		s, err = tryStart(folder(dataDir), last)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// tryStart starts the server in a goroutine of its own, since serverLog.Fatal ends the goroutine in which Temporal
// meets damage. The error then keeps its first value. The server is returned in any case, for its damage report.
func tryStart(dir string, last Address) (*Server, error) {
	s := &Server{damage: newDamageReport(dir), Calls: direct.New()}
	err := fmt.Errorf("the Temporal database in %s is damaged", dir)
	var starting sync.WaitGroup
	starting.Go(func() { err = s.start(dir, last) })
	starting.Wait()
	if err != nil {
		s.Close()
	}
	return s, err
}

// Damaged is closed once the server has met damage in its database. The server that replaces it will rebuild that.
func (s *Server) Damaged() <-chan struct{} { return s.damage.found }

func folder(dataDir string) string { return filepath.Join(dataDir, "temporal") }

func (s *Server) start(dir string, last Address) error {
	if err := s.lock(dir); err != nil {
		return err
	}
	key, err := ensureKey(dir)
	if err != nil {
		return err
	}
	s.Key = key
	s.Rebuilt, err = whyUnusable(dir)
	if err != nil {
		return err
	}
	if s.Rebuilt != "" {
		if err := setAside(dir); err != nil {
			return err
		}
	}
	if err := createDatabase(dir); err != nil {
		return fmt.Errorf("create Temporal's database in %s: %w", dir, err)
	}
	if err := s.startServices(dir); err != nil {
		return fmt.Errorf("start Temporal in %s: %w", dir, err)
	}
	if err := s.listen(last); err != nil {
		return err
	}
	withdraw, err := announce(dir, s.Address)
	if err != nil {
		return err
	}
	s.onClose(withdraw)
	return nil
}

func (s *Server) lock(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("create the data folder: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "host.lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	if !locked {
		return ErrHosted
	}
	s.onClose(func() { _ = lock.Unlock() })
	return nil
}

func (s *Server) startServices(dir string) error {
	logger := newServerLog(filepath.Join(dir, "server.log"), s.damage)
	s.onClose(logger.close)
	history, err := s.open(dir, historyFile)
	if err != nil {
		return err
	}
	visibility, err := s.open(dir, visibilityFile)
	if err != nil {
		return err
	}
	s.databaseID, err = history.identity(s.damage)
	if err != nil {
		return err
	}

	if err := visibility.file.Follow(history.file); err != nil {
		return err
	}

	frontend, services, options := serverOptions(history.config, visibility.config)
	options = append(options,
		temporal.WithLogger(logger),
		s.Calls.Option(everyPort{s.Key.TLS}),
		temporal.WithChainedFrontendGrpcInterceptors(answerOnceSynced(history.file.Sync)),
	)
	server, err := temporal.NewServer(options...)
	if err != nil {
		return err
	}
	// An orderly stop takes a second, so it goes on in the background. It can write nothing once the databases are
	// closed, and its complaints about that are kept out of the log.
	s.onClose(func() {
		logger.close()
		s.Calls.Close()
		go func() { _ = server.Stop() }()
	})
	s.Direct = frontend
	s.services = services
	return server.Start()
}

func (s *Server) open(dir, name string) (*database, error) {
	path := filepath.Join(dir, databaseFolder, name)
	db, err := openDatabase(path, func(cause error) { _ = s.damage.report(fmt.Errorf("%s: %w", name, cause)) })
	if err != nil {
		return nil, err
	}
	s.onClose(func() {
		db.close()
		// SQLite removes its write-ahead log by name as it closes. After damage, a new database is about to use that name.
		if s.damage.reported() {
			db.file.Wait()
		}
	})
	return db, db.check(path, s.damage)
}

// listen opens the public ports. That is not left to Temporal, which ends the process if a port is in use.
func (s *Server) listen(last Address) error {
	grpc, err := listenOnFirstFree(last.GRPC, loopback+":7233")
	if err != nil {
		return fmt.Errorf("open a port for the embedded server: %w", err)
	}
	s.onClose(forward(grpc, s.Direct))
	web, err := listenOnFirstFree(last.UI, UsualUI)
	if err != nil {
		return fmt.Errorf("open a port for the web UI: %w", err)
	}
	s.onClose(serveUI(web, s.Direct, s.Key))
	s.Address = newAddress(grpc.Addr(), web.Addr(), s.databaseID)
	return nil
}

func listenOnFirstFree(last, usual string) (net.Listener, error) {
	for _, address := range []string{last, usual} {
		if address == "" {
			continue
		}
		if listener, err := net.Listen("tcp", address); err == nil {
			return listener, nil
		}
	}
	return net.Listen("tcp", loopback+":0")
}

func (s *Server) onClose(step func()) { s.cleanUps = append(s.cleanUps, step) }

// Close frees the data folder and the public ports at once, for another server to take. To clients it is a crash.
func (s *Server) Close() {
	s.closing.Do(func() {
		for _, step := range slices.Backward(s.cleanUps) {
			step()
		}
	})
}
