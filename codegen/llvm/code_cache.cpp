#include "codegen/llvm/code_cache.h"

namespace sqlc::codegen {

const LinkedCode* CachedCode::in_tier(Tier tier) const {
  return functions_[std::to_underlying(tier)].load(std::memory_order_acquire);
}

void CachedCode::obtain(Module& module, Tier tier, bool or_better) {
  const std::scoped_lock lock(compiling_);
  for (const Tier wanted : {Tier::kOptimized, Tier::kFast}) {
    if (wanted != tier && !(or_better && wanted == Tier::kOptimized)) continue;
    if (in_tier(wanted) != nullptr) return;
    if (LoadedCode code = load_compiled(module, fingerprint_, wanted))
      return install(wanted, std::move(code));
  }
  install(tier, compile(module, fingerprint_, tier));
}

bool CachedCode::optimize(Module& module) {
  const std::unique_lock lock(compiling_, std::try_to_lock);
  if (!lock || in_tier(Tier::kOptimized) != nullptr) return false;
  install(Tier::kOptimized, compile(module, fingerprint_, Tier::kOptimized));
  return true;
}

void CachedCode::install(Tier tier, LoadedCode code) {
  functions_[std::to_underlying(tier)].store(code.get(), std::memory_order_release);
  loaded_[std::to_underlying(tier)] = std::move(code);
}

std::shared_ptr<CachedCode> CodeCache::find_or_add(const Module& module) {
  constexpr uint64_t kMostEntries = 4096;
  const Fingerprint key = fingerprint(module);
  const std::scoped_lock lock(mutex_);
  if (entries_.size() >= kMostEntries) {
    absl::erase_if(entries_, [&](const auto& entry) {
      return entry.second.last_use + kMostEntries / 2 < uses_;
    });
  }
  Entry& entry = entries_[key];
  if (!entry.code) entry.code = std::make_shared<CachedCode>(key);
  entry.last_use = ++uses_;
  return entry.code;
}

}  // namespace sqlc::codegen
