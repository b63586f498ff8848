// Package connect opens a database by its URL. It is the one place that lists the sinks.
//
// [Open] picks the [sink.Driver] that claims the URL's scheme, and takes anything without a scheme for the path of a
// SQLite file. [FilePath] says which file a URL names, without opening it.
package connect
