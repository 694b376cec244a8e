package ledger

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/data/problem"
)

// FuzzRecords gives each decoder a body under a right checksum, which is further than damage gets.
func FuzzRecords(f *testing.F) {
	staged := &Staged{Run: "run", Files: []File{{"file", 1}}}
	staged.Add(Transaction{Number: 1, Line: 3, Parts: 1}, []byte("key"))
	staged.AddChunk(Chunk{Length: 9, Part: 1})
	f.Add(staged.Compact().Encode()[frameHeader:])
	f.Add(appendRecord([]byte{0, 2}, record(1, 2, Delivered)))
	f.Add(AppendProblems(nil, []problem.Problem{{Code: "missing", Path: "/a", Line: 7, Message: "m"}}))
	f.Fuzz(func(t *testing.T, body []byte) {
		frame := endFrame(append(beginFrame(nil), body...))
		if decoded, err := DecodeCompact(frame); err == nil {
			again, err := DecodeCompact(decoded.Encode())
			require.NoError(t, err)
			require.Equal(t, decoded.Encode(), again.Encode())
		}

		whole := 0
		torn := 0
		if _, err := readLog(frame, func(Record) { whole++ }); err == nil && nextFrame(frame[1:]) == nil {
			gap, err := readLog(append(bytes.Clone(frame), frame[:len(frame)-1]...), func(Record) { torn++ })
			require.NoError(t, err)
			require.False(t, gap)
			require.Equal(t, whole, torn)
		}

		problems, _ := DecodeProblems(nil, body)
		require.LessOrEqual(t, len(problems), problem.Max)

		finder := KeyFinder{Key: []byte("key")}
		_ = finder.Find(bytes.NewReader(frame), int64(len(frame)), func(Position) { require.Contains(t, string(body), "key") })
	})
}
