#include "codegen/rows/batch_call.h"

#include <array>

#include "codegen/rows/stage.h"
#include "codegen/values/calls.h"
#include "codegen/values/expressions.h"
#include "runtime/expression/function.h"

namespace sqlc::codegen {
namespace {

struct Batch {
  uint64_t count;
  std::array<Scalar, kStagedRows> values;
};

}  // namespace

void call_in_batches(Pipeline& b, const Expr& call, const Row& row,
                     absl::FunctionRef<void(const Row&, const SqlVal&)> resume) {
  const StateId batch = b.query.add_state(ScratchSpec{sizeof(Batch)});
  const auto count = [&] { return b.view<Batch>(batch)[&Batch::count]; };
  const auto values = [&] { return b.view<Batch>(batch)[&Batch::values].as<Scalar*>(); };

  const SqlVal argument = evaluate(b, *call.args.front(), row);
  const Val<uint64_t> place = count().load();
  store_scalar(b, values() + place, argument);
  count().store(place + 1);

  const auto compute_all = [&] {
    const auto frame =
        b.view<CallFrame>(b.query.add_state(CallSpec{call_site_of(call), call.function().batch}));
    const Val<uint64_t> rows = count().load();
    count().store(0);
    check_call(b, frame,
               b.call(frame[&CallFrame::batch].read(), frame[&CallFrame::call], values(), rows));
  };
  const ValueFacts facts{.type = call.type, .nullable = argument.facts().nullable};
  stage(b, row, place, {.prepare = compute_all}, [&](const Row& staged, Val<uint64_t> index) {
    resume(staged,
           load_scalar(b, (values() + index).as<const Scalar*>(), facts).marked_transient(true));
  });
}

}  // namespace sqlc::codegen
