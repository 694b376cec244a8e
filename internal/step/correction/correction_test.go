package correction_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/tranche/internal/document"
	"example.com/tranche/internal/document/ack"
	"example.com/tranche/internal/document/flows"
	"example.com/tranche/internal/engine/enginetest"
	"example.com/tranche/internal/ledger"
	"example.com/tranche/internal/step/delivery"
	"example.com/tranche/internal/step/intake"
)

import _ "example.com/tranche/internal/builtin"

const orders = `name: orders
read: {format: csv, key: id}
map: {id: {path: id, as: integer}, day: day, amount: {path: amount, as: decimal}}
targets: {books: {dir: '${OUT}/books', format: json}}
rejects: {dir: '${OUT}/rejects'}`

const header = "id,day,amount\n"

type site struct {
	*enginetest.Site
	flow *flows.Flow
}

func newSite(t *testing.T, flow string) site {
	t.Parallel()
	s := enginetest.New(t)
	return site{Site: s, flow: s.Flow(flow)}
}

func (s site) submit(name, content, corrects string) *document.Document {
	d, _, err := s.Intake.Submit(s.T.Context(), intake.Submission{Flow: s.flow, Name: name, Content: strings.NewReader(content), Corrects: corrects})
	require.NoError(s.T, err)
	return d
}

// finish runs a document, and then the settlers that its own would wake.
func (s site) finish(d *document.Document) *ack.Acknowledgement {
	a := s.Run(d)
	due, err := s.Corrections.Close(s.T.Context(), d)
	require.NoError(s.T, err)
	for _, original := range due {
		s.RunSettler(original)
	}
	return a
}

func (s site) run(name, rows string) (*document.Document, *ack.Acknowledgement) {
	d := s.submit(name, header+rows, "")
	return d, s.finish(d)
}

// reopen begins a replay under a flow that takes any amount, and returns the function that finishes it.
func (s site) reopen(d *document.Document) func() *ack.Acknowledgement {
	require.NoError(s.T, s.Replay.Correct(s.T.Context(), d, s.Flow(strings.Replace(orders, ", as: decimal", "", 1))))
	units, _, err := s.Replay.Reopen(s.T.Context(), d, nil)
	require.NoError(s.T, err)
	return func() *ack.Acknowledgement {
		for _, unit := range units {
			s.RunUnit(d, unit)
		}
		return s.RunSettler(d)
	}
}

func rejectName(d *document.Document, number int) string {
	return fmt.Sprintf("%s-rejects-%d.csv", d.ID, number)
}

func TestWhatIsTakenAsACorrection(t *testing.T) {
	t.Parallel()
	keyless := strings.Replace(orders, ", key: id", "", 1)
	withRule := strings.Replace(orders, "key: id", `key: id, rules: [{assert: 'decimal("amount") > 0', message: no credits}]`, 1)
	for _, c := range []struct {
		title, flow, original, name, row, note string
	}{
		{title: "renamed, and saved by a spreadsheet", original: "1,5.50,n/a\n", name: "fixed.csv", row: "\"1\",5.5,7\r\n", note: "it corrects"},
		{title: "renamed, with a gap filled", flow: strings.Replace(orders, "amount: {", "total: {required: true, ", 1), original: "1,mon,\n", name: "fixed.csv", row: "1,mon,7\n", note: "it corrects"},
		{title: "its name, with more changed", original: "1,mon,n/a\n", name: "Copy of REJECT", row: "1,tue,7\n", note: "it corrects"},
		{title: "its name, and the key corrected", original: "x1,mon,7\n", name: "REJECT", row: "1,mon,7\n", note: "it corrects"},
		{title: "its name, and a repeated key", original: "1,mon,n/a\n1,mon,?\n", name: "REJECT", row: "1,mon,7\n", note: "it corrects"},
		{title: "its name, and no key", flow: keyless, original: "1,mon,n/a\n", name: "REJECT", row: "1,mon,7\n", note: "it corrects"},
		{title: "its name over another row", original: "1,mon,n/a\n", name: "REJECT", row: "2,mon,7\n", note: "does not have its key"},
		{title: "its name over another row, and no key", flow: keyless, original: "1,mon,n/a\n", name: "REJECT", row: "2,mon,7\n", note: "does not have its key"},
		{title: "renamed, and a rule now met", flow: withRule, original: "1,mon,-7\n", name: "fixed.csv", row: "1,mon,7\n", note: "it corrects"},
		{title: "a rule met on another day", flow: withRule, original: "1,mon,-7\n", name: "tue.csv", row: "1,tue,7\n", note: "differs in values"},
		{title: "the key on another day", original: "1,mon,n/a\n", name: "tue.csv", row: "1,tue,7\n", note: "differs in values"},
		{title: "a key that is invalid twice", original: "1,mon,n/a\n1,mon,?\n", name: "fixed.csv", row: "1,mon,7\n", note: "other transactions too"},
		{title: "a key that is also valid", original: "1,mon,n/a\n1,mon,3\n", name: "fixed.csv", row: "1,mon,7\n", note: "other transactions too"},
		{title: "another key", original: "1,mon,n/a\n", name: "new.csv", row: "2,mon,7\n"},
		{title: "several rows of another day", original: "1,mon,n/a\n", name: "new.csv", row: "1,tue,7\n2,tue,7\n"},
	} {
		t.Run(c.title, func(t *testing.T) {
			if c.flow == "" {
				c.flow = orders
			}
			s := newSite(t, c.flow)
			original, before := s.run("in.csv", c.original)
			_, a := s.run(strings.Replace(c.name, "REJECT", rejectName(original, 1), 1), c.row)
			require.Equal(t, ack.Complete, a.Status)
			notes := strings.Join(a.Notes, "\n")
			require.Contains(t, notes, c.note)
			want := before.Counts
			if c.note == "it corrects" {
				require.Contains(t, notes, "it corrects "+original.ID+"-1")
				want.Invalid--
				want.Skipped++
			} else if c.note != "" {
				require.Contains(t, notes, "--corrects "+original.ID+"-1")
			}
			require.Equal(t, want, s.Status(original).Counts)
		})
	}
}

func TestAFileOfCorrectedRowsIsNotDoubledByAReplay(t *testing.T) {
	s := newSite(t, orders)
	original, _ := s.run("in.csv", "1,mon,a\n2,mon,b\n3,mon,c\n")
	_, a := s.run("fixed.csv", "3,mon,7\n1,mon,7\n")
	require.Equal(t, ack.Complete, a.Status)
	require.Equal(t, ledger.Counts{Skipped: 2, Sent: 1}, s.reopen(original)().Counts)
	require.Len(t, s.Files("out/books"), 3)
}

func TestAFileThatIsOnlyPartlyACorrectionIsHeld(t *testing.T) {
	s := newSite(t, orders)
	original, _ := s.run("in.csv", "1,mon,a\n2,mon,b\n")
	d, a := s.run("mixed.csv", "1,mon,7\n2,tue,7\n9,mon,7\n")
	require.Equal(t, ack.Held, a.Status)
	require.Contains(t, a.Reason, "--corrects "+original.ID)
	require.NoError(t, d.Release(t.Context()))
	require.EqualValues(t, 3, s.finish(d).Sent)
	require.Equal(t, ledger.Counts{Skipped: 1, Invalid: 1}, s.Status(original).Counts)
	_, a = s.run("next.csv", "1,mon,8\n10,mon,7\n")
	require.Equal(t, ack.Complete, a.Status)
}

func TestTheSendersIdLeadsToTheOriginal(t *testing.T) {
	s := newSite(t, "name: x\nread: {transaction: /a/t, key: id, identity: /a/id}\nmap: {id: {path: id, as: integer}}\n"+
		"targets: {books: {dir: '${OUT}/books', format: json}}\nrejects: {dir: '${OUT}/rejects', name: back.xml}")
	original := s.Submit(s.flow, "<a><id>B-17</id><t><id>1</id></t><t><id>x2</id><v>5</v></t></a>")
	s.finish(original)
	s.finish(s.Submit(s.flow, strings.Replace(s.Files("out/rejects")["back-2.xml"], "x2", "2", 1)))
	require.Equal(t, ledger.Counts{Sent: 1, Skipped: 1}, s.Status(original).Counts)
}

func TestTheLastCorrectionClosesTheChain(t *testing.T) {
	s := newSite(t, orders)
	original, _ := s.run("in.csv", "1,mon,2\n2,mon,n/a\n")
	first, _ := s.run(rejectName(original, 2), "2,mon,seven\n")
	second, _ := s.run(rejectName(first, 1), "2,mon,7x\n")
	require.EqualValues(t, 1, s.Status(original).Invalid)
	s.run("renamed.csv", "2,mon,7\n")
	for _, d := range []*document.Document{original, first, second} {
		a := s.RunSettler(d)
		require.Equal(t, []any{ack.Complete, 2, int64(1)}, []any{a.Status, a.Revision, a.Skipped})
	}
	_, a := s.run(rejectName(first, 1), "2,mon,8\n")
	require.Equal(t, ack.Held, a.Status)
	require.Contains(t, a.Reason, "an earlier correction")
	require.Len(t, s.Files("out/books"), 2)
}

func TestAReplayLeavesOutWhatHasACorrection(t *testing.T) {
	s := newSite(t, strings.Replace(orders, "name: orders", "name: orders\nfanout: packed", 1))
	original, _ := s.run("in.csv", "1,mon,a\n2,mon,b\n3,mon,c\n4,mon,d\n")
	s.run("closed.csv", "1,mon,7\n")
	s.Admit(s.submit("claimed.csv", header+"2,mon,7\n", ""))
	cancelled := s.submit("cancelled.csv", header+"3,mon,7\n", "")
	s.Admit(cancelled)
	require.NoError(t, cancelled.Cancel(t.Context()))
	s.finish(cancelled)
	require.Equal(t, ledger.Counts{Skipped: 1, Invalid: 1, Sent: 2}, s.reopen(original)().Counts)
	require.Len(t, s.Files("out/books"), 3)
}

func TestACorrectionIsHeldOnceAReplayHasSentItsOriginal(t *testing.T) {
	s := newSite(t, orders)
	original, _ := s.run("in.csv", "1,mon,n/a\n")
	s.reopen(original)()
	d, a := s.run("renamed.csv", "1,mon,7\n")
	require.Equal(t, ack.Held, a.Status)
	require.Contains(t, a.Reason, "has been sent by a replay")
	require.NoError(t, d.Release(t.Context()))
	require.EqualValues(t, 1, s.finish(d).Sent)
	require.Equal(t, ledger.Counts{Sent: 1}, s.Status(original).Counts)
}

func TestEachCorrectionDoesNotAlertAnew(t *testing.T) {
	s := newSite(t, orders+"\nalert: {dir: '${OUT}/alerts'}")
	original, _ := s.run("in.csv", "1,mon,a\n2,mon,b\n")
	s.run("fixed.csv", "1,mon,7\n")
	require.Equal(t, 2, s.Status(original).Ack)
	require.Len(t, s.Files("out/alerts"), 1)
}

func TestACorrectionThatABackupLacksHoldsTheNext(t *testing.T) {
	s := newSite(t, orders)
	original, _ := s.run("in.csv", "1,mon,n/a\n")
	listing, err := original.Ledger.List(t.Context(), 1)
	require.NoError(t, err)
	claim := ledger.CorrectionRecord{Document: "late-0123456789ab", State: ledger.Claimed, Pairs: []ledger.Pair{{Invalid: 1, Correction: 1}}}
	require.NoError(t, original.Ledger.AddCorrections(t.Context(), listing, claim))
	d, a := s.run("fixed.csv", "1,mon,7\n")
	require.Contains(t, a.Reason, "late-0123456789ab, is not in this store")
	require.NoError(t, d.Release(t.Context()))
	s.finish(d)
	require.Equal(t, ledger.Counts{Skipped: 1}, s.Status(original).Counts)
}

func TestAPossibleDoubleThatCannotBeDecidedIsNoted(t *testing.T) {
	s := newSite(t, orders)
	original, _ := s.run("in.csv", "1,mon,n/a\n")
	s.reopen(original)()
	_, a := s.run("renamed.csv", "1,tue,7\n")
	require.Contains(t, strings.Join(a.Notes, "\n"), original.ID+"-1, which a replay has taken")
}

func TestACorrectionWaitsForAReplayThatHasBegun(t *testing.T) {
	s := newSite(t, orders)
	original, _ := s.run("in.csv", "1,mon,n/a\n")
	finishReplay := s.reopen(original)
	d := s.submit("fixed.csv", header+"1,mon,7\n", "")
	var later *delivery.Later
	require.ErrorAs(t, s.Split.Split(t.Context(), d, nil), &later)
	require.EqualValues(t, 1, finishReplay().Invalid)
	require.EqualValues(t, 1, s.finish(d).Sent)
	require.Len(t, s.Files("out/books"), 1)
}

func TestANamedDocumentIsMatchedByKey(t *testing.T) {
	s := newSite(t, orders)
	original, _ := s.run("in.csv", "1,mon,a\n2,mon,b\n3,mon,c\n3,tue,d\n5,mon,1\n")
	s.finish(s.submit("two.csv", header+"2,tue,7\n1,tue,7\n", original.ID))
	require.Equal(t, ledger.Counts{Sent: 1, Skipped: 2, Invalid: 2}, s.Status(original).Counts)
	require.Contains(t, s.finish(s.submit("sent.csv", header+"5,mon,7\n", original.ID)).Reason, "no invalid transaction")

	d := s.submit("repeated.csv", header+"3,tue,7\n", original.ID)
	require.Contains(t, s.finish(d).Reason, "is repeated")
	require.Equal(t, document.HoldUnmatched, s.Status(d).Hold.Kind)
	_, err := s.Corrections.Resolve(t.Context(), s.flow, "", original.ID+"-5")
	require.ErrorContains(t, err, "no invalid transaction")
	release, err := s.Corrections.Declare(t.Context(), d, original.ID+"-4")
	require.NoError(t, err)
	require.True(t, release)
	require.NoError(t, d.Release(t.Context()))
	s.finish(d)
	require.EqualValues(t, 1, s.Status(original).Invalid)
	_, err = s.Corrections.Declare(t.Context(), d, original.ID+"-3")
	require.ErrorContains(t, err, "already the correction of "+original.ID+"-4")
}

func TestAPackWithManyRejectsIsIndexedOnce(t *testing.T) {
	s := newSite(t, strings.Replace(orders, "name: orders", "name: orders\nfanout: packed", 1))
	var rows strings.Builder
	for id := range 20 {
		fmt.Fprintf(&rows, "%d,mon,n/a\n", id)
	}
	original, _ := s.run("in.csv", rows.String())
	require.Len(t, s.Files("store/rejects"), 1)
	s.run("fixed.csv", "13,mon,7\n")
	require.Equal(t, ledger.Counts{Skipped: 1, Invalid: 19}, s.Status(original).Counts)
}

func TestOnlyItsOwnPartnerCorrectsAReject(t *testing.T) {
	s := newSite(t, orders)
	run := func(folder, name, rows string) *document.Document {
		d, _, err := s.Intake.Submit(t.Context(), intake.Submission{Flow: s.flow, Folder: folder, Name: name, Content: strings.NewReader(header + rows)})
		require.NoError(t, err)
		s.finish(d)
		return d
	}
	original := run("acme", "a.csv", "1,mon,n/a\n2,mon,2\n")
	require.False(t, s.Status(run("bolt", "b.csv", "1,mon,1\n")).IsCorrection())
	require.False(t, s.Status(run("cork", rejectName(original, 1), "1,mon,1\n")).IsCorrection())
	_, err := s.Corrections.Resolve(t.Context(), s.flow, "bolt", original.ID)
	require.ErrorContains(t, err, `needs --folder "acme"`)
	require.True(t, s.Status(run("acme", "c.csv", "1,mon,1\n")).IsCorrection())
}
