package embedded

import (
	"context"

	"go.temporal.io/api/serviceerror"
	"google.golang.org/grpc"
)

// answerOnceSynced holds back each answer of the frontend, errors too, until sync has made durable all that the answer
// can rest on. The frontend is the only way out of the server. So the changes that the server makes for itself, such as
// the three that start a child, need not each wait for the disk: a power cut can undo only what nobody has heard of.
//
//   - What a power cut leaves is the history as it was after some commit, since SQLite reads its log only as far as that
//     is whole. To the server this is a crash a moment earlier.
//   - A worker gets each task as an answer. So a run whose id reaches the ledger, and the task that leads to a send, are
//     on disk before any step begins. The same goes for a start, signal or reset that a command was told of.
//   - The search index is a second file, and keeps in step by sqlitefile.File.Follow.
//   - The store and its ledger, which say what was sent, have syncs of their own.
func answerOnceSynced(sync func() error) grpc.UnaryServerInterceptor {
	return func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		answer, err := handle(ctx, request)
		if err := sync(); err != nil {
			return nil, serviceerror.NewUnavailable(err.Error())
		}
		return answer, err
	}
}
