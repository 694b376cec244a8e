package ledger

import "fmt"

// ChangeCounts are valid transactions by their change.
type ChangeCounts struct {
	Insert    int64 `json:"insert" xml:"insert,attr"`
	Update    int64 `json:"update" xml:"update,attr"`
	Unchanged int64 `json:"unchanged" xml:"unchanged,attr"`
	Delete    int64 `json:"delete" xml:"delete,attr"`
}

func (c ChangeCounts) String() string {
	return fmt.Sprintf("%d to insert, %d to update, %d to delete, %d unchanged", c.Insert, c.Update, c.Delete, c.Unchanged)
}

// Change is what a transaction does to the record that it describes. Only reconcile and changes flows know that.
type Change uint8

// The changes.
const (
	NoChange Change = iota
	Insert
	Update
	Unchanged
	Delete
)

func (c Change) String() string { return [...]string{"", "insert", "update", "unchanged", "delete"}[c] }
