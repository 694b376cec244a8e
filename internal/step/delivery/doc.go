// Package delivery takes open messages to a receiver and records what became of each. It promises that a recorded
// delivery is never repeated, that no more messages than the output's concurrency are ever sent but unrecorded, and
// that a receiver that is down is probed instead of flooded.
//
// An attempt is one call of [Limiter.Send]. It makes one try at each open message of one output of one unit. It does
// not wait to try again: it returns a [*Later], and Temporal calls it again after that delay. The flow's
// retry.attempts counts the tries at one message, and not these passes.
//
// The files, in the order in which a message passes through them:
//
//	limiter.go     what all documents share for one output: the sink, the concurrency, the rate and the breaker
//	send.go        the send loop: read the ledger, begin an epoch, start each open message
//	try.go         one try at one message, from waiting for a slot to recording the result
//	transfer.go    handing a message to the sink; for a file that is prepare, record the intent, commit
//	intent.go      keeping that intent in the ledger; sites.go keeps the file in the right folder
//	verdict.go     what the receiver's answer means: sent, refused, in doubt, or worth another try
//	unrecorded.go  keeping a result in memory while the ledger cannot be written
//	retry.go       when the next attempt is due
//	breaker.go     noticing that a receiver is down; probe.go, denial.go and health.go build on it
//	alert.go       the same transfer and verdict for an incident's alert, which has no ledger
package delivery
