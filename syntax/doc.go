// Package syntax is the tree of a Treelang program, with its parsers and printers.
//
// One tree holds the JSON schemas 1.0 and 2.0 of the Python Treelang, and 2.0-ext,
// which is what plan text parses to. [Parse] reads any of them and reports every
// fault at once, as [Faults]. [JSON], [Plan] and [Outline] print a tree, [Format]
// lays out plan text, and [Walk] and [Rewrite] go over a tree without changing it.
package syntax
