#include "tools/python/native/values.h"

#include <datetime.h>
#include <nanobind/stl/string.h>

namespace sqlc::python {
namespace {

namespace nb = nanobind;
using namespace std::chrono;

nb::object from_values_module(const char* name) {
  return nb::module_::import_("sqlc._values").attr(name);
}

std::string text_of(nb::handle text) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) throw nb::python_error();
  return {bytes, bytes + size};
}

sys_days day_of(PyObject* date) {
  return year(PyDateTime_GET_YEAR(date)) / PyDateTime_GET_MONTH(date) / PyDateTime_GET_DAY(date);
}

microseconds duration_of(PyObject* delta) {
  constexpr int kMostDays = duration_cast<days>(microseconds::max()).count() - 1;
  if (std::abs(PyDateTime_DELTA_GET_DAYS(delta)) > kMostDays) {
    throw Error(Error::Kind::kRuntime, "a parameter is outside the range of an interval");
  }
  return days(PyDateTime_DELTA_GET_DAYS(delta)) + seconds(PyDateTime_DELTA_GET_SECONDS(delta)) +
         microseconds(PyDateTime_DELTA_GET_MICROSECONDS(delta));
}

// Only the plainest types are known here. Python code reduces the others to those.
Datum datum_of(nb::handle value) {
  PyObject* object = value.ptr();
  if (value.is_none()) return {};
  if (PyBool_Check(object)) return object == Py_True;
  if (PyLong_CheckExact(object)) {
    int overflow = 0;
    const int64_t number = PyLong_AsLongLongAndOverflow(object, &overflow);
    return overflow == 0 ? Datum(number) : Numeric{text_of(nb::str(value))};
  }
  if (PyFloat_Check(object)) return PyFloat_AS_DOUBLE(object);
  if (PyUnicode_Check(object)) return text_of(value);
  if (PyBytes_Check(object)) {
    const auto* bytes = reinterpret_cast<const std::byte*>(PyBytes_AS_STRING(object));
    return std::vector(bytes, bytes + PyBytes_GET_SIZE(object));
  }
  if (PyDate_CheckExact(object)) return day_of(object);
  if (PyDelta_CheckExact(object)) return duration_of(object);
  if (PyDateTime_CheckExact(object) && PyDateTime_DATE_GET_TZINFO(object) == Py_None) {
    return day_of(object) + hours(PyDateTime_DATE_GET_HOUR(object)) +
           minutes(PyDateTime_DATE_GET_MINUTE(object)) +
           seconds(PyDateTime_DATE_GET_SECOND(object)) +
           microseconds(PyDateTime_DATE_GET_MICROSECOND(object));
  }
  static const nb::handle decimal =
      nb::object(nb::module_::import_("decimal").attr("Decimal")).release();
  if (nb::isinstance(value, decimal)) return Numeric{text_of(nb::str(value))};
  if (nb::isinstance(value, from_values_module("Months")))
    return months(nb::cast<int64_t>(value.attr("months")));
  if (nb::isinstance<Untyped>(value)) return nb::cast<Untyped>(value);
  return datum_of(from_values_module("simplify")(value));
}

}  // namespace

Parameters parameters_of(nb::handle values) {
  if (PyDateTimeAPI == nullptr) PyDateTime_IMPORT;
  Parameters parameters;
  if (values.is_none()) return parameters;
  if (nb::isinstance<nb::dict>(values)) {
    for (const auto [name, value] : nb::borrow<nb::dict>(values))
      parameters.set(text_of(nb::str(name)), datum_of(value));
  } else if (nb::isinstance<nb::tuple>(values) || nb::isinstance<nb::list>(values)) {
    for (const nb::handle value : values) parameters.positional.push_back(datum_of(value));
  } else {
    return parameters_of(from_values_module("simplify_parameters")(values));
  }
  return parameters;
}

}  // namespace sqlc::python
