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

// A function has one argument, two, or with neither is pi.
typedef struct {
	const char *name;
	double (*of_one)(double);
	double (*of_two)(double, double);
	int keeps_integers;
} function;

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
	sqlite3_result_double(context, f->of_two ? f->of_two(numbers[0], numbers[1]) : f->of_one ? f->of_one(numbers[0]) : M_PI);
}

// loader_add_maths gives a connection the functions, unless they are built in.
int loader_add_maths(sqlite3 *db) {
	if (sqlite3_compileoption_used("ENABLE_MATH_FUNCTIONS")) return SQLITE_OK;
	int status = SQLITE_OK;
	for (size_t i = 0; i < sizeof functions / sizeof *functions && status == SQLITE_OK; i++) {
		const function *f = &functions[i];
		int count = f->of_two ? 2 : f->of_one ? 1 : 0;
		int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS;
		status = sqlite3_create_function(db, f->name, count, flags, (void *)f, call, NULL, NULL);
	}
	return status;
}
