// Package contract has only tests. They hold every built-in connector to the promises of package connector, against
// real servers.
package contract
