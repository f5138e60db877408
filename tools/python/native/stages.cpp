#include "tools/python/native/stages.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <optional>
#include <utility>

#include "sqlc/arrow_abi.h"
#include "sqlc/files.h"
#include "sqlc/sql.h"
#include "sqlc/stages.h"
#include "sqlc/values.h"

namespace sqlc::python {
namespace {

namespace nb = nanobind;

// None stands for no rows.
ArrowArrayStream* stream_in(nb::handle capsule) {
  if (capsule.is_none()) return nullptr;
  void* stream = PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream");
  if (stream == nullptr) throw nb::python_error();
  return static_cast<ArrowArrayStream*>(stream);
}

// Of an iterable of streams, of which each lives until the next is asked for.
StageRunner::Pieces pieces_in(nb::handle streams) {
  return [iterator = nb::iter(streams), present = nb::object()]() mutable -> ArrowArrayStream* {
    do {
      present = nb::steal(PyIter_Next(iterator.ptr()));
      if (PyErr_Occurred() != nullptr) throw nb::python_error();
    } while (present.is_none());
    return present.is_valid() ? stream_in(present) : nullptr;
  };
}

nb::bytes bytes_of(std::string_view text) { return nb::bytes(text.data(), text.size()); }

std::vector<std::pair<uint32_t, std::string_view>> inputs_of(const Stage& stage) {
  static constexpr std::array<std::string_view, 3> kReadings = {"share", "whole", "in place"};
  std::vector<std::pair<uint32_t, std::string_view>> inputs;
  inputs.reserve(stage.inputs.size());
  for (const auto& [earlier, reading] : stage.inputs) {
    inputs.emplace_back(earlier, kReadings.at(std::to_underlying(reading)));
  }
  return inputs;
}

std::optional<Sent> run(const StageRunner& runner, uint32_t task, const nb::list& capsules,
                        std::optional<uint64_t> most_bytes) {
  std::vector<ArrowArrayStream*> streams;
  for (const nb::handle capsule : capsules) streams.push_back(stream_in(capsule));
  const nb::gil_scoped_release released;
  return runner.run(task, streams, most_bytes);
}

void define_plans(nb::module_& module) {
  nb::class_<Sql>(module, "Sql").def(nb::init<std::string, std::string, uint32_t, uint32_t>());
  nb::class_<Untyped>(module, "Untyped").def(nb::init<std::string>());
  nb::class_<ExplainOptions>(module, "ExplainOptions")
      .def(nb::init<std::string, bool>())
      .def_ro("style", &ExplainOptions::style)
      .def_ro("analyze", &ExplainOptions::analyze);
  nb::class_<Sent>(module, "Sent")
      .def_ro("partitions", &Sent::partitions)
      .def_ro("bytes", &Sent::bytes);
  nb::class_<Stage>(module, "Stage")
      .def_prop_ro("program", [](const Stage& stage) { return bytes_of(stage.program); })
      .def_ro("given", &Stage::given)
      .def_prop_ro("plan", [](const Stage& stage) { return bytes_of(stage.plan); })
      .def_prop_ro("inputs", inputs_of)
      .def_ro("tasks", &Stage::tasks)
      .def_ro("on_driver", &Stage::on_driver)
      .def_ro("is_broadcast", &Stage::is_broadcast);
  nb::class_<StagedQuery>(module, "StagedQuery")
      .def_ro("stages", &StagedQuery::stages)
      .def_ro("explain", &StagedQuery::explain);
}

}  // namespace

void define_stages(nb::module_& module) {
  define_plans(module);
  module.def("replace_file", replace_file);
  nb::class_<StageRunner>(module, "StageRunner")
      .def("__init__",
           [](StageRunner* self, const nb::bytes& program) {
             new (self) StageRunner({program.c_str(), program.size()});
           })
      .def("run", run, nb::arg(), nb::arg(), nb::arg().none())
      .def("assemble", [](const StageRunner& self,
                          nb::handle pieces) { return self.assemble(pieces_in(pieces)); })
      .def("print",
           [](const StageRunner& self, nb::handle pieces, const std::string& format,
              const nb::callable& sink) {
             self.print(pieces_in(pieces), {format},
                        [&](std::string_view text) { sink(bytes_of(text)); });
           })
      .def("write",
           [](const StageRunner& self, nb::handle pieces, const std::string& path,
              const std::string& format) { return self.write(pieces_in(pieces), path, format); });
}

}  // namespace sqlc::python
