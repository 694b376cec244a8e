package service

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/taskqueue/v1"

	"example.com/tranche/internal/document/flows"
)

// A flow's ${NAME} settings come from the environment of the process that does the work. So a command that does its own
// work has a task queue of its own, which others serve only once it is gone. All workers share the queue of a flow.
const (
	queuePrefix     = "tranche-"
	flowQueuePrefix = queuePrefix + "flow-"
)

// pollerTimeout is how long after its last poll a worker on another machine counts as alive. It is a little more than
// one of Temporal's long polls.
const pollerTimeout = 70 * time.Second

// FlowQueue is the task queue of a flow's documents that are left to workers.
func FlowQueue(f *flows.Flow) string { return flowQueuePrefix + f.QueueName() }

func isFlowQueue(queue string) bool { return strings.HasPrefix(queue, flowQueuePrefix) }

// OwnQueue returns a new task queue that belongs to this process from now on. Serve starts its worker.
func (s *Service) OwnQueue() (string, error) {
	queue := s.ownQueuePrefix() + strings.ToLower(rand.Text()[:10])
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_, err := s.claim(queue)
	return queue, err
}

// ownQueuePrefix begins the queue of every command that runs on this machine and data folder.
func (s *Service) ownQueuePrefix() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%srun-%.4x-", queuePrefix, sha256.Sum256([]byte(host+s.DataDir)))
}

// queueLock is the file that each process that serves a queue holds a shared lock on. The system frees the lock when
// the process dies, so others on this machine know that at once.
func (s *Service) queueLock(queue string) *flock.Flock {
	return flock.New(filepath.Join(s.DataDir, "queues", queue), flock.SetPermissions(0o600))
}

// hasWorker reports whether some process serves a queue.
func (s *Service) hasWorker(ctx context.Context, queue string) (bool, error) {
	if s.serves(queue) {
		return true, nil
	}
	locked, err := isLocked(s.queueLock(queue))
	if err != nil {
		return false, fmt.Errorf("test the lock of task queue %s: %w", queue, err)
	}
	if locked {
		return true, nil
	}
	if s.cluster.Embedded || strings.HasPrefix(queue, s.ownQueuePrefix()) {
		return false, nil // Any worker would be on this machine, and hold the lock.
	}
	described, err := s.cluster.Client.DescribeTaskQueue(ctx, queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	if err != nil {
		return false, fmt.Errorf("ask Temporal for the workers of task queue %s: %w", queue, err)
	}
	return slices.ContainsFunc(described.GetPollers(), func(poller *taskqueue.PollerInfo) bool {
		return time.Since(poller.GetLastAccessTime().AsTime()) < pollerTimeout
	}), nil
}

func isLocked(lock *flock.Flock) (bool, error) {
	if _, err := os.Stat(lock.Path()); err != nil {
		return false, nil // Trying the lock would create its file.
	}
	free, err := lock.TryLock()
	return !free, errors.Join(err, lock.Close())
}
