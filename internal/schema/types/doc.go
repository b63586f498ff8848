// Package types decides what type a column has, converts values to it without
// changing their meaning, and says when two values are the same.
//
// A [Profile] sums up a column's values, and [Marks] finds a file's decimal mark from the profiles of its columns.
// [Profile.Infer] then picks the type, and a [Converter] converts each value to it. [Equal], [Compare] and
// [AppendCanonical] work on converted values.
//
// Profile.Add and Converter.Convert run once for each cell, so their common paths must not allocate.
package types
