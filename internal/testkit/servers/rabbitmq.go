//go:build unix

package servers

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/connector/wire"
	"example.com/tranche/internal/testkit"
)

// RabbitMaxMessage is the largest message that the broker takes, which is RabbitMQ 4's default.
const RabbitMaxMessage = 16 << 20

// RabbitMQ is a broker with one user.
type RabbitMQ struct {
	Server
	URL string
	// SecureURL is for amqps, where the broker shows the certificate of TLS and asks clients for the same.
	SecureURL string
	TLS       *wire.TLS
}

// StartRabbitMQ also starts a port mapper of its own, since Erlang would leave one running.
func StartRabbitMQ(t testing.TB) *RabbitMQ {
	t.Helper()
	// .ci/install links the program into its own folder. The Erlang that it was built for stands beside the original.
	program := testkit.Program(t, "rabbitmq-server-4.2")
	program, err := os.Readlink(program)
	require.NoError(t, err)
	erlang := filepath.Dir(program)
	epmd := filepath.Join(erlang, "epmd")
	mapper := newDaemon(t)
	mapperPort := FreePort(t)
	mapper.command = func() *exec.Cmd {
		return exec.Command(epmd, "-address", "127.0.0.1", "-port", strconv.Itoa(mapperPort))
	}
	mapper.ready = func() error { return listening(loopback(mapperPort)) }
	mapper.Start()

	d := newDaemon(t)
	address := loopback(FreePort(t))
	secure := loopback(FreePort(t))
	const account = "://tranche:rabbit-secret@"
	r := &RabbitMQ{Server: d, URL: "amqp" + account + address + "/", SecureURL: "amqps" + account + secure + "/", TLS: Certificate(t)}
	settings := fmt.Sprintf(`listeners.tcp.1 = %s
listeners.ssl.1 = %s
ssl_options.cacertfile = %s
ssl_options.certfile = %s
ssl_options.keyfile = %s
ssl_options.verify = verify_peer
ssl_options.fail_if_no_peer_cert = true
default_user = tranche
default_pass = rabbit-secret
max_message_size = %d
`, address, secure, r.TLS.CAFile, r.TLS.CertFile, r.TLS.KeyFile, RabbitMaxMessage)
	environment := append(os.Environ(),
		"PATH="+erlang+string(filepath.ListSeparator)+os.Getenv("PATH"),
		"HOME="+d.dir, "ERL_EPMD_ADDRESS=127.0.0.1", fmt.Sprint("ERL_EPMD_PORT=", mapperPort), fmt.Sprint("RABBITMQ_DIST_PORT=", FreePort(t)),
		"RABBITMQ_NODENAME=tranche@localhost", "RABBITMQ_LOGS=-", "RABBITMQ_LOG_BASE="+d.dir, "RABBITMQ_MNESIA_BASE="+filepath.Join(d.dir, "data"),
		"RABBITMQ_CONF_ENV_FILE="+writeFile(t, d.dir, "env.conf", ""), "RABBITMQ_ENABLED_PLUGINS_FILE="+writeFile(t, d.dir, "plugins", "[].\n"),
		"RABBITMQ_CONFIG_FILE="+writeFile(t, d.dir, "rabbitmq.conf", settings),
		// With this the script becomes the server, in place of starting it in the background.
		"RABBITMQ_ALLOW_INPUT=1",
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=-noinput +S 2:2 +sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}")
	d.command = func() *exec.Cmd {
		command := exec.Command(program)
		command.Env = environment
		return command
	}
	d.ready = func() error {
		conn, err := amqp.Dial(r.URL)
		if err != nil {
			return err
		}
		return errors.Join(conn.Close(), listening(secure))
	}
	d.Start()
	return r
}

// Channel is for the test's own use of the broker. It does not outlast a restart.
func (r *RabbitMQ) Channel(t testing.TB) *amqp.Channel {
	t.Helper()
	conn, err := amqp.Dial(r.URL)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	channel, err := conn.Channel()
	require.NoError(t, err)
	return channel
}

// Queue declares a durable queue.
func (r *RabbitMQ) Queue(t testing.TB, name string) {
	t.Helper()
	_, err := r.Channel(t).QueueDeclare(name, true, false, false, false, nil)
	require.NoError(t, err)
}

// Drain takes all messages from a queue.
func (r *RabbitMQ) Drain(t testing.TB, queue string) (messages []amqp.Delivery) {
	t.Helper()
	for channel := r.Channel(t); ; {
		message, found, err := channel.Get(queue, true)
		require.NoError(t, err)
		if !found {
			return messages
		}
		messages = append(messages, message)
	}
}
