package native

// #include "rows.h"
import "C"

import gosqlite "github.com/ncruces/go-sqlite3"

// addMathsToGo replaces the translation's own maths functions, whose last digit can differ, with those of maths.c.
// Rounding is exact in both.
func addMathsToGo(conn *gosqlite.Conn) error {
	for i := C.int(0); C.loader_maths(i) != nil; i++ {
		f := C.loader_maths(i)
		if f.keeps_integers != 0 {
			continue
		}
		call := func(result gosqlite.Context, args ...gosqlite.Value) {
			var numbers [2]C.double
			for at, arg := range args {
				if kind := arg.NumericType(); kind != gosqlite.INTEGER && kind != gosqlite.FLOAT {
					return
				}
				numbers[at] = C.double(arg.Float())
			}
			result.ResultFloat(float64(C.loader_calculate(f, numbers[0], numbers[1])))
		}
		const flags = gosqlite.DETERMINISTIC | gosqlite.INNOCUOUS
		if err := conn.CreateFunction(C.GoString(f.name), int(C.loader_arguments(f)), flags, call); err != nil {
			return err
		}
	}
	return nil
}
