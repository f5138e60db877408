#include "codegen/llvm/backend.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <array>
#include <optional>

#include "codegen/llvm/linker.h"
#include "codegen/llvm/module.h"
#include "codegen/llvm/object_store.h"
#include "codegen/llvm/passes.h"
#include "runtime/base/diagnostic.h"
#include "runtime/base/machine.h"

namespace sqlc::codegen {
namespace {

struct Host {
  llvm::Triple triple{llvm::sys::getProcessTriple()};
  std::string cpu{llvm::sys::getHostCPUName()};
  llvm::SubtargetFeatures features;
  const llvm::Target* target;

  Host() {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    for (const auto& [feature, present] : llvm::sys::getHostCPUFeatures()) {
      features.AddFeature(feature, present);
    }
    if (avoids_avx512()) features.AddFeature("avx512f", false);
    std::string error;
    target = llvm::TargetRegistry::lookupTarget(triple, error);
    if (target == nullptr) throw Diagnostic(ErrorKind::kInternal, {}, "{}", error);
  }
};

const Host& host() {
  static const Host instance;
  return instance;
}

// The IR says all that the code does, so only how it is compiled, and for what, has to be added.
std::string object_key(Fingerprint fingerprint, Tier tier) {
  static const uint64_t target = llvm::xxh3_64bits(fmt::format(
      "{} {} {} {}", SQLC_VERSION, LLVM_VERSION_STRING, host().cpu, host().features.getString()));
  return fmt::format("{:016x}{:016x}-{:016x}-{}", fingerprint.first, fingerprint.second, target,
                     std::to_underlying(tier));
}

void verify(const Module& module) {
  std::string faults;
  llvm::raw_string_ostream out(faults);
  if (llvm::verifyModule(module.ir, &out)) {
    throw Diagnostic(ErrorKind::kInternal, {}, "the generated code is invalid: {}", faults);
  }
}

// A target machine and its passes. They are costly to make, and serve one thread.
class Emitter {
 public:
  Emitter(Tier tier, llvm::CodeGenFileType form) : tier_(tier) {
    llvm::TargetOptions options;
    options.MCOptions.AsmVerbose = true;
    machine_.reset(host().target->createTargetMachine(
        host().triple, host().cpu, host().features.getString(), options, llvm::Reloc::PIC_,
        llvm::CodeModel::Small,
        tier == Tier::kFast ? llvm::CodeGenOptLevel::None : llvm::CodeGenOptLevel::Less));
    machine_->addPassesToEmitFile(passes_, out_, nullptr, form);
  }

  void prepare(Module& module) const {
    // It costs a few percent of the time, and turns a fault in the generator into a diagnostic.
    verify(module);
    module.exported->setName(module.name);
    if (!module.is_optimized) prepare(module.ir);
    module.is_optimized |= tier_ == Tier::kOptimized;
  }

  void prepare(llvm::Module& ir) const {
    ir.setTargetTriple(machine_->getTargetTriple());
    ir.setDataLayout(machine_->createDataLayout());
    if (tier_ == Tier::kOptimized) optimize(ir, *machine_);
  }

  std::string emit(llvm::Module& ir) {
    bytes_.clear();
    passes_.run(ir);
    return std::string(bytes_);
  }

 private:
  Tier tier_;
  std::unique_ptr<llvm::TargetMachine> machine_;
  llvm::SmallString<0> bytes_;
  llvm::raw_svector_ostream out_{bytes_};
  llvm::legacy::PassManager passes_;
};

Emitter& object_emitter(Tier tier) {
  thread_local std::array<std::optional<Emitter>, 2> emitters;
  std::optional<Emitter>& emitter = emitters[std::to_underlying(tier)];
  return emitter ? *emitter : emitter.emplace(tier, llvm::CodeGenFileType::ObjectFile);
}

std::unique_ptr<llvm::Module> read_again(Module& module) {
  const llvm::StringRef bitcode(module.bitcode.data(), module.bitcode.size());
  auto ir = llvm::parseBitcodeFile({bitcode, "sqlc"}, module.context);
  if (!ir) throw Diagnostic(ErrorKind::kInternal, {}, "{}", llvm::toString(ir.takeError()));
  for (llvm::Function& function : **ir) {
    if (function.hasExternalLinkage() && !function.isDeclaration()) function.setName(module.name);
  }
  return std::move(*ir);
}

}  // namespace

Fingerprint fingerprint(const Module& module) {
  llvm::SmallVector<char, 0>& bitcode = module.bitcode;
  bitcode.clear();
  llvm::BitcodeWriter writer(bitcode);
  writer.writeModule(module.ir);
  writer.writeStrtab();
  const llvm::XXH128_hash_t hash =
      llvm::xxh3_128bits(llvm::arrayRefFromStringRef({bitcode.data(), bitcode.size()}));
  return {hash.low64, hash.high64};
}

size_t count_instructions(const Module& module) { return module.ir.getInstructionCount(); }

void prepare(Module& module, Tier tier) { object_emitter(tier).prepare(module); }

std::string print_assembly(Module& module, Tier tier) {
  Emitter emitter(tier, llvm::CodeGenFileType::AssemblyFile);
  emitter.prepare(module);
  return emitter.emit(*llvm::CloneModule(module.ir));
}

std::string compile_to_object(Module& module, Tier tier) {
  Emitter& emitter = object_emitter(tier);
  if (!std::exchange(module.is_compiled, true)) {
    emitter.prepare(module);
    return emitter.emit(module.ir);
  }
  const std::unique_ptr<llvm::Module> ir = read_again(module);
  emitter.prepare(*ir);
  return emitter.emit(*ir);
}

LoadedCode compile(Module& module, Fingerprint fingerprint, Tier tier) {
  const std::string object = compile_to_object(module, tier);
  if (module.source.empty()) store_object(object_key(fingerprint, tier), object);
  return link(object, module);
}

LoadedCode load_compiled(const Module& module, Fingerprint fingerprint, Tier tier) {
  const std::optional<std::string> object = load_object(object_key(fingerprint, tier));
  return object ? link(*object, module) : nullptr;
}

}  // namespace sqlc::codegen
