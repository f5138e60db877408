#pragma once

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include <string>
#include <utility>
#include <vector>

#include "codegen/ir/instructions.h"

namespace sqlc::codegen {

// With a context of its own, so that modules can be compiled on different threads.
class Module {
 public:
  llvm::LLVMContext context;
  llvm::Module ir{"sqlc", context};
  llvm::Function* exported = nullptr;
  std::string name;
  bool is_optimized = false;
  // The back end changes the IR. To compile it again, it is read from what its fingerprint is of.
  bool is_compiled = false;
  mutable llvm::SmallVector<char, 0> bitcode;
  std::string source;  // The path that its debug information names, if it has any.
  std::vector<std::pair<std::string, void*>> imports;
};

}  // namespace sqlc::codegen
