//go:build unix

package contract

import (
	"io"
	"io/fs"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pkg/sftp"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
)

// gateway is an SFTP server in memory with the habits of managed services. Its fields are set before it starts.
type gateway struct {
	// rename, if set, answers in place of a rename.
	rename        func(from, to string) error
	deniesRemove  bool
	removesOnOpen bool

	files sftp.Handlers
}

func (g *gateway) start(t *testing.T, config *ssh.ServerConfig) endpoint {
	g.files = sftp.InMemHandler()
	handlers := g.files
	handlers.FileCmd = g
	handlers.FileGet = g
	c := sshServer(t, config, func(channel ssh.Channel) { _ = sftp.NewRequestServer(channel, handlers).Serve() })("/")
	c.SFTP.Password = "sftp-secret"
	return c
}

func anyone() *ssh.ServerConfig { return &ssh.ServerConfig{NoClientAuth: true} }

func (g *gateway) Filecmd(r *sftp.Request) error {
	switch {
	case r.Method == "Rename" && g.rename != nil:
		return g.rename(r.Filepath, r.Target)
	case (r.Method == "Remove" || r.Method == "Rmdir") && g.deniesRemove:
		return sftp.ErrSSHFxPermissionDenied
	}
	return g.files.FileCmd.Filecmd(r)
}

func (g *gateway) Fileread(r *sftp.Request) (io.ReaderAt, error) {
	content, err := g.files.FileGet.Fileread(r)
	if g.removesOnOpen {
		g.remove(r.Filepath)
	}
	return content, err
}

func (g *gateway) remove(path string) { _ = g.files.FileCmd.Filecmd(sftp.NewRequest("Remove", path)) }

// The flags of an open, as the protocol numbers them.
const (
	openToRead   = 0x01
	openToCreate = 0x02 | 0x08
)

func (g *gateway) put(path, content string) {
	request := sftp.NewRequest("Put", path)
	request.Flags = openToCreate
	file, _ := g.files.FilePut.Filewrite(request)
	_, _ = file.WriteAt([]byte(content), 0)
}

// get returns an empty string for a missing file.
func (g *gateway) get(path string) string {
	request := sftp.NewRequest("Get", path)
	request.Flags = openToRead
	file, err := g.files.FileGet.Fileread(request)
	if err != nil {
		return ""
	}
	content, _ := io.ReadAll(io.NewSectionReader(file, 0, 1<<20))
	return string(content)
}

func TestARefusedRenameNeverBecomesADelivery(t *testing.T) {
	for answer, lasting := range map[error]bool{sftp.ErrSSHFxPermissionDenied: true, sftp.ErrSSHFxOpUnsupported: true, sftp.ErrSSHFxFailure: false} {
		g := &gateway{rename: func(_, _ string) error { return answer }}
		c := g.start(t, anyone())
		p := sinkOf(t, c, generous).(connector.Publisher)
		m := message("m", []byte("mine"))
		token, err := p.Prepare(t.Context(), m, 1)
		require.NoError(t, err)
		_, err = p.Commit(t.Context(), m, token)
		require.ErrorIs(t, err, connector.ErrUnpublished)
		require.Equal(t, lasting, connector.IsRefused(err), err)
		if lasting {
			requireDenied(t, c, message("m", nil), "sftp.direct")
		}

		// The worker dies before it has recorded that, and the server discards the hidden file.
		g.remove("/" + strings.Fields(token)[0])
		_, err = p.Commit(t.Context(), anew(m), token)
		requireInDoubt(t, err)

		c.SFTP.Direct = true
		mustDeliver(t, sinkOf(t, c, generous), m)
		require.Equal(t, "mine", g.get("/m.bin"))
	}
}

func TestARenameByCopyingIsSentOnce(t *testing.T) {
	var appearances atomic.Int32
	g := &gateway{deniesRemove: true}
	g.rename = func(from, to string) error {
		if !strings.HasPrefix(to, "/.") {
			appearances.Add(1)
		}
		if to != "/taken-at-once.bin" {
			g.put(to, g.get(from))
		}
		return sftp.ErrSSHFxPermissionDenied
	}
	p := sinkOf(t, g.start(t, anyone()), generous).(connector.Publisher)
	m := message("m", []byte("mine"))
	token, err := p.Prepare(t.Context(), m, 1)
	require.NoError(t, err)
	for range 2 {
		name, err := p.Commit(t.Context(), m, token)
		require.NoError(t, err)
		require.Equal(t, "mine", g.get("/"+name))
	}
	g.remove("/m.bin")
	_, err = p.Commit(t.Context(), m, token)
	requireInDoubt(t, err)
	require.EqualValues(t, 1, appearances.Load())

	for i, id := range []string{"monday", "tuesday"} {
		twin := message(id, []byte("same"))
		twin.Names[0] = "daily.bin"
		twin.SharedNames = 1
		require.Equal(t, twin.Names[i], mustDeliver(t, p, twin))
	}
	require.EqualValues(t, 3, appearances.Load())

	_, err = deliver(t.Context(), p, message("taken-at-once", []byte("mine")), 1)
	requireInDoubt(t, err)
}

func TestAFileThatAMailboxRemovesOnceItIsOpenedIsRead(t *testing.T) {
	g := &gateway{removesOnOpen: true}
	inbox := sourceOf(t, g.start(t, anyone()), flow.Source{}).(connector.Inbox)
	g.put("/a.xml", "<a/>")
	files, _ := list(t, inbox)
	content, err := read(t, inbox, files[0])
	require.NoError(t, err)
	require.Equal(t, "<a/>", string(content))
	require.Empty(t, g.get("/a.xml"))
	require.NoError(t, inbox.Archive(t.Context(), files[0]))

	g.put("/b.xml", "<b>")
	files, _ = list(t, inbox)
	g.put("/b.xml", "<b></b>")
	_, err = read(t, inbox, files[0])
	require.ErrorIs(t, err, connector.ErrChanged)
	require.Equal(t, "<b></b>", g.get("/b.xml"), "opening a file that has changed would lose it")
}

func TestAWrongPasswordIsTriedOnce(t *testing.T) {
	var tries atomic.Int32
	config := &ssh.ServerConfig{
		PasswordCallback: func(ssh.ConnMetadata, []byte) (*ssh.Permissions, error) {
			tries.Add(1)
			return nil, fs.ErrPermission
		},
		KeyboardInteractiveCallback: func(ssh.ConnMetadata, ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			tries.Add(1)
			return nil, fs.ErrPermission
		},
	}
	inbox := sourceOf(t, new(gateway).start(t, config), flow.Source{}).(connector.Inbox)
	for range 3 {
		_, err := inbox.List(t.Context())
		require.ErrorContains(t, err, "the next try is at")
	}
	require.EqualValues(t, 1, tries.Load())
}

func TestAServerThatOnlyPromptsForThePassword(t *testing.T) {
	config := &ssh.ServerConfig{KeyboardInteractiveCallback: func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
		answers, err := ask("", "", []string{"Password: "}, []bool{false})
		if err != nil || answers[0] != "sftp-secret" {
			return nil, fs.ErrPermission
		}
		return nil, nil
	}}
	mustDeliver(t, sinkOf(t, new(gateway).start(t, config), generous), message("m", nil))
}

func TestAServerWithOneKeyExchange(t *testing.T) {
	for _, exchange := range []string{ssh.KeyExchangeDH16SHA512, ssh.KeyExchangeDHGEXSHA256, ssh.InsecureKeyExchangeDH14SHA1} {
		config := anyone()
		config.KeyExchanges = []string{exchange}
		mustDeliver(t, sinkOf(t, new(gateway).start(t, config), generous), message("m", nil))
	}
}
