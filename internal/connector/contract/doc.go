// Package contract has only tests. They hold every built-in connector to the promises of package connector, against
// real servers. A new connector gets an entry in TestConnectors, which calls checkSink with a receiver for it.
package contract
