// Package writeback starts the writing of a file to disk early.
package writeback
