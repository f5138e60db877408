#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "sqlc/sqlc.h"
#include "tools/python/native/interrupts.h"
#include "tools/python/native/stages.h"
#include "tools/python/native/tuples.h"
#include "tools/python/native/values.h"

namespace sqlc::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

constexpr const char* kStreamCapsule = "arrow_array_stream";

nb::object from_errors_module(const char* name) {
  return nb::module_::import_("sqlc._errors").attr(name);
}

// Warnings arise on threads that do not hold the GIL, and wait here for the call's end.
class Warnings {
 public:
  void add(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    texts_.emplace_back(text);
  }

  std::vector<std::string> take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(texts_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> texts_;
};

nb::object decoded(std::string_view text) {
  return nb::steal(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

class PythonConnection {
 public:
  explicit PythonConnection(const Database& database) : connection(database.connect()) {
    connection.on_warning([warnings = warnings_](std::string_view text) { warnings->add(text); });
  }

  // Makes a call of the library without the GIL.
  template <typename Call>
  auto run(const Call& call) {
    if constexpr (std::is_void_v<decltype(call())>) {
      run([&] { return call(), true; });
    } else {
      std::optional<decltype(call())> result;
      std::vector<std::string> warnings;
      in_turn([&] {
        warnings_->take();  // Those of a call that failed.
        result = call();
        warnings = warnings_->take();
      });
      for (const std::string& text : warnings) from_errors_module("warn")(decoded(text));
      return std::move(result).value();
    }
  }

  Connection connection;

 private:
  // The library has turns too. Waiting here keeps Ctrl-C and warnings to the call they are for.
  void in_turn(const auto& call) {
    try {
      while (!try_in_turn(call)) raise_signals();
    } catch (const Error&) {
      raise_signals();
      throw;
    }
  }

  bool try_in_turn(const auto& call) {
    constexpr std::chrono::milliseconds kBetweenSignalChecks(50);
    const nb::gil_scoped_release released;
    std::unique_lock lock(turn_, std::defer_lock);
    // After a fork the lock may be held for good, and the library refuses the call.
    if (process_ == getpid() && !lock.try_lock_for(kBetweenSignalChecks)) return false;
    const InterruptOnSignal interrupts(connection);
    call();
    return true;
  }

  static void raise_signals() {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }

  pid_t process_ = getpid();
  std::timed_mutex turn_;
  std::shared_ptr<Warnings> warnings_ = std::make_shared<Warnings>();
};

nb::capsule stream_capsule(const Rows& rows) {
  auto* stream = new ArrowArrayStream{};
  nb::capsule capsule(stream, kStreamCapsule, [](void* address) noexcept {
    const std::unique_ptr<ArrowArrayStream> owned(static_cast<ArrowArrayStream*>(address));
    if (owned->release != nullptr) owned->release(owned.get());
  });
  rows.export_to(stream);
  return capsule;
}

std::vector<std::pair<std::string, std::string>> pairs_of(const std::vector<ColumnInfo>& columns) {
  std::vector<std::pair<std::string, std::string>> pairs;
  pairs.reserve(columns.size());
  for (const auto& [name, type] : columns) pairs.emplace_back(name, type);
  return pairs;
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object raised = from_errors_module("from_library")(
        std::to_underlying(error.kind()), decoded(error.message()), decoded(error.what()));
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

void define_results(nb::module_& module) {
  nb::class_<Rows>(module, "Rows")
      .def("__len__", &Rows::size)
      .def("changed", &Rows::changed)
      .def("has_columns", [](const Rows& rows) { return !rows.columns().empty(); })
      .def("columns", [](const Rows& rows) { return pairs_of(rows.columns()); })
      .def("stream", stream_capsule)
      .def("to_string", [](const Rows& rows, std::string format, size_t width, size_t count) {
        return decoded(rows.to_string({std::move(format), width, count}));
      });
  nb::class_<TupleReader>(module, "TupleReader")
      .def(nb::init<const Rows&>())
      .def("read", &TupleReader::read);
}

void define_statements(nb::class_<PythonConnection>& type) {
  using Self = PythonConnection;
  type.def("prepare",
           [](Self& self, const std::string& sql) {
             return self.run([&] { return self.connection.prepare(sql); });
           })
      .def(
          "execute",
          [](Self& self, const Statement& statement, nb::handle values) {
            const Parameters parameters = parameters_of(values);
            return self.run([&] { return statement.execute(parameters); });
          },
          "statement"_a, "values"_a.none())
      .def("execute_many",
           [](Self& self, const Statement& statement, const nb::iterable& each) {
             std::vector<Parameters> sets;
             for (const nb::handle values : each) sets.push_back(parameters_of(values));
             return self.run([&] { return statement.execute_many(sets); });
           })
      .def("set",
           [](Self& self, std::string_view name, std::string_view value) {
             self.run([&] { self.connection.set(name, value); });
           })
      .def("interrupt", [](const Self& self) { self.connection.interrupt(); });
}

void define_tables(nb::class_<PythonConnection>& type) {
  using Self = PythonConnection;
  type.def("add_data",
           [](Self& self, const std::string& argument) {
             self.run([&] { self.connection.add_data(argument); });
           })
      .def("add_files",
           [](Self& self, const std::string& name, const std::string& path) {
             self.run([&] { self.connection.add_files(name, path); });
           })
      .def("add_arrow",
           [](Self& self, const std::string& name, const nb::capsule& capsule) {
             auto* stream = static_cast<ArrowArrayStream*>(
                 PyCapsule_GetPointer(capsule.ptr(), kStreamCapsule));
             if (stream == nullptr) throw nb::python_error();
             // Not in turn, since the stream's producer may use this connection.
             const nb::gil_scoped_release released;
             self.connection.add_arrow(name, stream);
           })
      .def("tables", [](Self& self) { return self.run([&] { return self.connection.tables(); }); });
}

void define_studies(nb::class_<PythonConnection>& type) {
  using Self = PythonConnection;
  type.def(
          "explain",
          [](Self& self, const std::string& sql, nb::handle values, const std::string& style,
             bool analyze) {
            const Parameters parameters = parameters_of(values);
            return decoded(self.run(
                [&] { return self.connection.explain(sql, {style, analyze}, parameters); }));
          },
          "sql"_a, "values"_a.none(), "style"_a, "analyze"_a)
      .def(
          "compile",
          [](Self& self, const std::string& sql, nb::handle values, const std::string& stage) {
            const Parameters parameters = parameters_of(values);
            return decoded(
                self.run([&] { return self.connection.compile(sql, {stage}, parameters); }));
          },
          "sql"_a, "values"_a.none(), "stage"_a)
      .def(
          "inspect",
          [](Self& self, const std::string& sql, nb::handle values) {
            const Parameters parameters = parameters_of(values);
            return decoded(self.run([&] { return self.connection.inspect(sql, parameters); }));
          },
          "sql"_a, "values"_a.none())
      .def(
          "tune",
          [](Self& self, const std::string& sql, nb::handle values, const std::string& engine,
             double seconds) {
            const Parameters parameters = parameters_of(values);
            Tuning tuning =
                self.run([&] { return self.connection.tune(sql, {engine, seconds}, parameters); });
            return std::pair(std::move(tuning.sql), decoded(tuning.evidence));
          },
          "sql"_a, "values"_a.none(), "engine"_a, "seconds"_a)
      .def("advise", [](Self& self, const std::string& sql) {
        Advice advice = self.run([&] { return self.connection.advise(sql); });
        return std::pair(std::move(advice.report), std::move(advice.fixed));
      });
}

void define_cluster_calls(nb::class_<PythonConnection>& type) {
  using Self = PythonConnection;
  type.def(
          "distribute",
          [](Self& self, const std::vector<Sql>& parts, std::optional<uint32_t> tasks,
             uint32_t default_tasks, const std::optional<ExplainOptions>& explain,
             nb::handle values) {
            const Parameters parameters = parameters_of(values);
            Script script;
            script.parts = parts;
            return self.run([&] {
              return self.connection.distribute(script, {tasks, default_tasks, explain},
                                                parameters);
            });
          },
          "script"_a, "tasks"_a.none(), "default_tasks"_a, "explain"_a.none(), "values"_a.none())
      .def("run_here", [](Self& self, const Sql& sql, const nb::dict& values) {
        const Parameters parameters = parameters_of(values);
        return self.run([&] { return self.connection.execute(sql, parameters); });
      });
}

void define(nb::module_& module) {
  nb::set_leak_warnings(false);  // A program need not close its connections.
  nb::register_exception_translator(translate_error);
  module.def("version", library_version);
  module.def("replace_file", replace_file);
  define_results(module);
  const nb::class_<Statement> statement(module, "Statement");
  nb::class_<Database>(module, "Database").def(nb::init<>()).def(nb::init<const std::string&>());

  nb::class_<PythonConnection> connection(module, "Connection");
  connection.def(nb::init<const Database&>());
  define_statements(connection);
  define_tables(connection);
  define_studies(connection);
  define_stages(module);
  define_cluster_calls(connection);
}

}  // namespace
}  // namespace sqlc::python

NB_MODULE(_native, module) { sqlc::python::define(module); }
