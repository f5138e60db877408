#pragma once

#include <array>
#include <vector>

#include "codegen/inspection/inspection.h"
#include "codegen/inspection/sampler.h"
#include "codegen/llvm/code_cache.h"
#include "codegen/pipelines/query.h"

namespace sqlc::codegen {

// Watches one run of a program.
class Recorder {
 public:
  explicit Recorder(WorkerPool& workers) : timeline(workers.size()), sampler_(workers) {}

  void generated(size_t functions);
  // The calling worker has compiled this, since it last recorded anything.
  void compiled(FunctionId function, Tier tier, const LinkedCode& code);
  // It is about to call generated code, or has returned from it.
  void enter(const LinkedCode& code);
  void leave() { sampler_.unwatch(); }

  // Compiling changes a module, so the text of the code comes from generating the query again.
  Inspection finish(WorkerPool& workers, absl::FunctionRef<GeneratedQuery()> generate) &&;

  Timeline timeline;
  CodeCache cache;  // Of its own, so that compilation shows and other queries keep their code.

 private:
  std::vector<std::array<const LinkedCode*, 2>> code_;  // By function, then by tier.
  Sampler sampler_;
};

}  // namespace sqlc::codegen
