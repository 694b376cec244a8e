// Package format is the contract between the engine and the formats that it reads and writes. The engine knows a
// format only by what it registers here, and never tests its name.
//
// # A format with one record on each line
//
// Such a format takes two functions: one that turns a line into named values, and one that turns named values into a
// line. Give them to Register in package lines, as the example shows. Keys, grouping, stated counts and totals, rejects,
// line numbers and resuming after a crash then work as they do for JSON Lines.
//
// # Any other format
//
// A format is one package that calls [Register] while it is initialised, and that package builtin imports. It adds its
// own flow keys with flow.Extend. To be read, it has an [Input], which states its [Traits] and leads to three types:
//
//   - A [Compiled] is the format as one flow describes it. It checks the flow's paths, tells the flow's files from
//     others (see [Fit]), and indexes a document by feeding start and end tags to a split.Indexer.
//   - A [Document] is one indexed document. It reports doubts, and changes the values that a reject states.
//   - A [Reader] builds the record.Tree of one transaction, or of one part, and validates it on the way.
//
// To be written, it has an [Output], which states its encode.Traits and makes an encode.Encoder.
//
// The engine calls a Reader a few times for each transaction, and never for an element, so a format's inner loops
// stay concrete. Package xml shows a format that is a tree, and package flat one that is a row of records.
package format
