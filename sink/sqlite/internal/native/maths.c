// The functions of https://www.sqlite.org/lang_mathfunc.html, which the driver compiles only under a build tag.
// An index holds their results, so each must give the very bits that SQLite's own does. That is why they call the C
// library, whose last digit can differ from Go's.
#include <math.h>
#include <stddef.h>

#include "rows.h"

static double natural_log(double x) { return x > 0 ? log(x) : NAN; }
static double common_log(double x) { return x > 0 ? log10(x) : NAN; }
static double binary_log(double x) { return x > 0 ? log2(x) : NAN; }
static double log_to_base(double base, double x) { return base == 1 ? NAN : natural_log(x) / natural_log(base); }
static double to_radians(double degrees) { return degrees * (M_PI / 180); }
static double to_degrees(double radians) { return radians * (180 / M_PI); }

static const function functions[] = {
	{"pi"},
	{"ceil", ceil, .keeps_integers = 1}, {"ceiling", ceil, .keeps_integers = 1},
	{"floor", floor, .keeps_integers = 1}, {"trunc", trunc, .keeps_integers = 1},
	{"exp", exp}, {"sqrt", sqrt}, {"pow", .of_two = pow}, {"power", .of_two = pow}, {"mod", .of_two = fmod},
	{"ln", natural_log}, {"log2", binary_log}, {"log10", common_log}, {"log", common_log}, {"log", .of_two = log_to_base},
	{"radians", to_radians}, {"degrees", to_degrees},
	{"sin", sin}, {"cos", cos}, {"tan", tan}, {"asin", asin}, {"acos", acos}, {"atan", atan}, {"atan2", .of_two = atan2},
	{"sinh", sinh}, {"cosh", cosh}, {"tanh", tanh}, {"asinh", asinh}, {"acosh", acosh}, {"atanh", atanh},
};

// loader_maths returns the functions one by one, and then NULL.
const function *loader_maths(int number) {
	return (size_t)number < sizeof functions / sizeof *functions ? &functions[number] : NULL;
}

int loader_arguments(const function *f) { return f->of_two ? 2 : f->of_one ? 1 : 0; }

double loader_calculate(const function *f, double x, double y) {
	return f->of_two ? f->of_two(x, y) : f->of_one ? f->of_one(x) : M_PI;
}

// call gives NULL for an argument that is no number. SQLite itself turns NAN into NULL.
static void call(sqlite3_context *context, int count, sqlite3_value **arguments) {
	const function *f = sqlite3_user_data(context);
	double numbers[2] = {0, 0};
	for (int i = 0; i < count; i++) {
		int type = sqlite3_value_numeric_type(arguments[i]);
		if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) return;
		if (type == SQLITE_INTEGER && f->keeps_integers) {
			sqlite3_result_int64(context, sqlite3_value_int64(arguments[i]));
			return;
		}
		numbers[i] = sqlite3_value_double(arguments[i]);
	}
	sqlite3_result_double(context, loader_calculate(f, numbers[0], numbers[1]));
}

// loader_add_maths gives a connection the functions, unless they are built in.
int loader_add_maths(sqlite3 *db) {
	if (sqlite3_compileoption_used("ENABLE_MATH_FUNCTIONS")) return SQLITE_OK;
	int status = SQLITE_OK;
	for (int i = 0; loader_maths(i) && status == SQLITE_OK; i++) {
		const function *f = loader_maths(i);
		int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS;
		status = sqlite3_create_function(db, f->name, loader_arguments(f), flags, (void *)f, call, NULL, NULL);
	}
	return status;
}
