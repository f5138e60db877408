#include "runtime/execution/states/row_store.h"

#include <algorithm>
#include <utility>

#include "runtime/execution/execution.h"

namespace sqlc {

void* RowStore::view(Worker& worker) {
  return &filling_.get(worker,
                       [&] { return RowWriter(worker, spec_.row_bytes, spec_.partitions); });
}

void RowStore::finish() {
  std::swap(filling_, finished_);
  filling_.clear();
  const std::vector<RowWriter*> writers = finished_.all();
  partitions_.clear();
  for (size_t partition = 0; partition < spec_.partitions; ++partition) {
    partitions_.push_back(pages_of(writers, partition));
  }
}

void RowStore::read(PipelineRun& run) {
  std::vector<std::span<const Page>> tasks;
  for (const std::vector<Page>& pages : partitions_) {
    if (spec_.owned_partitions) {
      tasks.emplace_back(pages);
    } else {
      for (const Page& page : pages) tasks.emplace_back(&page, 1);
    }
  }
  run.for_each_task(tasks.size(), [&](size_t task, Worker& worker) {
    for (const Page& page : tasks[task]) {
      if (!run.process_rows(worker, task, page.rows, page.count, spec_.row_bytes)) return;
    }
  });
}

void RowStore::report(Profile& profile) const {
  if (!spec_.exchange_node) return;
  OperatorProfile& exchange = profile.operators[*spec_.exchange_node];
  for (size_t partition = 0; partition < partitions_.size(); ++partition) {
    exchange.count_sent(partition, count_rows(partitions_[partition]));
  }
}

bool RowStore::empty() const { return std::ranges::all_of(partitions_, &std::vector<Page>::empty); }

std::unique_ptr<State> make_state_of(const RowStoreSpec& spec, Execution& execution) {
  return std::make_unique<RowStore>(spec, execution.worker_count());
}

}  // namespace sqlc
