package document

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// The store has these objects:
//
//	flows/HASH                  a flow as it was submitted
//	identities/HASH/N           the manifest of a content's Nth occurrence; writing it is what submits a document
//	documents/ID/manifest       the same manifest, by id
//	documents/ID/marks/         the flags that make up the State
//	documents/ID/keys/FIRST     the key and line of each transaction
//	documents/ID/ledger/        see package ledger
//	documents/ID/letters/       notifications: acknowledgements and alerts as they are delivered
//	documents/ID/duplicates/    the arrivals that were duplicates of it, in a flow with duplicates_within
//	documents/ID/resends/N/     a request to deliver sent messages once more, and its own ledger
//	documents/ID/suspects/      the documents that may correct its rejects, and are not linked to them
//	documents/ID/dismissed      the trouble that a person has dismissed in the web UI
//	open/FLOW/TIME-ID           the documents with work to do, in order of arrival
//	latest/FLOW                 the newest document of a flow whose documents supersede each other
//	sender-ids/HASH/N           the document that a sender's own id stands for
//	rejects/SENDER/             the documents that have rejected a key, so that its correction finds them
//	sites/, documents/ID/sites/ where targets' folders were found, so that no other folder is taken for them
//	stalls/FLOW/ID              why a step keeps failing
//	faults/HASH                 the text of an error that may not go into Temporal's history
//	polls/FLOW/                 the polls of a source that numbers its documents, and their notes
//	payloads/RANDOM/            input, index and staged bytes: all that a purge removes

// The folders that are listed as a whole.
const (
	PayloadsFolder  = "payloads"
	SenderIDsFolder = "sender-ids"
	FaultsFolder    = "faults"
)

// The folders among a document's records.
const (
	FlagsFolder         = "marks"
	KeysFolder          = "keys"
	LedgerFolder        = "ledger"
	NotificationsFolder = "letters"
	ResendsFolder       = "resends"
	SuspectsFolder      = "suspects"
	SitesFolder         = "sites"
)

// RecordsOf is the folder with all of a document but its payloads.
func RecordsOf(id string) string { return "documents/" + id }

// KeysOf is the folder with a document's lists of keys.
func KeysOf(id string) string { return RecordsOf(id) + "/" + KeysFolder }

func manifestName(id string) string { return RecordsOf(id) + "/manifest" }

func claimsFolder(identity string) string { return "identities/" + identity + "/" }

func claimName(identity string, occurrence int) string {
	return claimsFolder(identity) + strconv.Itoa(occurrence)
}

// latestName has the id of a recent document of a flow, and only shortens the walk to the newest.
func latestName(flow string) string { return "latest/" + flow }

func stallName(flow, id string) string { return "stalls/" + flow + "/" + id }

// SenderIDName is the object that says which document a sender's own id stands for. Each document that gives the id up
// leaves the next number to another.
func SenderIDName(sender, senderID string, number int) string {
	return SenderIDsFolder + "/" + Hash(sender, senderID) + "/" + strconv.Itoa(number)
}

// PollName is the object that has the manifest of one of a flow's numbered polls.
func PollName(flow string, number int64) string {
	return "polls/" + flow + "/turns/" + strconv.FormatInt(number, 10)
}

// Name is the object that has the flow.
func (r Revision) Name() string { return "flows/" + r.Hash }

// RecordName is the name of an object or a folder among the document's records.
func (m *Manifest) RecordName(path string) string { return RecordsOf(m.ID) + "/" + path }

// FlagName is the object that is there while a flag is set.
func (m *Manifest) FlagName(flag Flag) string { return m.RecordName(FlagsFolder + "/" + string(flag)) }

// DuplicateName is the object that says that an arrival was a duplicate of the document.
func (m *Manifest) DuplicateName(origin string) string {
	return m.RecordName("duplicates/" + Hash(origin)[:32])
}

// OpenName is the object that is there while the document has work to do.
func (m *Manifest) OpenName() string {
	return fmt.Sprintf("open/%s/%020d-%s", m.Flow, m.Submitted.UnixNano(), m.ID)
}

// SubmissionName is the object whose writing submitted the document.
func (m *Manifest) SubmissionName() string {
	if m.Polled != nil {
		return PollName(m.Flow, m.Polled.Number)
	}
	return claimName(m.Identity, m.Occurrence)
}

// Payloads is the folder that has a document's input and all that is made of it.
type Payloads string

// NewPayloads returns a folder that nothing has used.
func NewPayloads() Payloads { return Payloads(PayloadsFolder + "/" + rand.Text()) }

// Name is the name of an object in the folder.
func (p Payloads) Name(path string) string { return string(p) + "/" + path }

// Input is the object that has the input as UTF-8.
func (p Payloads) Input() string { return p.Name("input") }

// Owner is the object that has the identity of the payloads' document. It is written before the document exists, so
// payloads without it have none.
func (p Payloads) Owner() string { return p.Name("identity") }

// Repeats is the object that says which transactions have the key of an earlier one.
func (p Payloads) Repeats() string { return p.Name("repeats") }

// Drafts begins the name of each file of staged bytes.
func (p Payloads) Drafts() string { return p.Name("staged/") }

// Indexes begins the name of each index.
func (p Payloads) Indexes() string { return p.Name("index-") }

// Index is the folder of the input's index under one revision of the flow.
func (p Payloads) Index(revision Revision) string { return p.Indexes() + revision.Hash[:16] }

// Hash is the hash of some texts, as identities and stored names have it.
func Hash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:])
}

// IDEnding is what an id has after the document's name.
func IDEnding(identity string, occurrence int) string {
	return "-" + Hash(identity, strconv.Itoa(occurrence))[:12]
}

var notInID = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// Slug makes text fit for an id, which must do as a file name on any system, a word in a shell and a segment of a URL.
func Slug(text string) string {
	text = notInID.ReplaceAllString(text, "-")
	return strings.Trim(text[:min(len(text), 40)], "-")
}
