package testkit

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// RerunWithOwnMounts runs the test again in a process that may mount, unseen by any other. It reports false there.
func RerunWithOwnMounts(t *testing.T) bool {
	const inside = "TRANCHE_TEST_OWN_MOUNTS"
	if os.Getenv(inside) != "" {
		return false
	}
	Slow(t)
	command := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), inside+"=1")
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	output, err := command.CombinedOutput()
	if command.ProcessState == nil {
		Unavailable(t, "this system allows no user namespace: %v", err)
	}
	require.NoError(t, err, string(output))
	return true
}
