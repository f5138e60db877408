#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "codegen/ir/origin.h"
#include "runtime/types/type.h"

namespace llvm {
class BasicBlock;
class Value;
}  // namespace llvm

// The untyped instructions beneath Val and Builder. codegen/llvm implements them.
namespace sqlc::codegen {

using RawValue = llvm::Value*;
using Label = llvm::BasicBlock*;

enum class Kind : uint8_t {
  kVoid,
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kInt128,
  kFloat,
  kDouble,
  kPointer,
};

// Integer arithmetic wraps around. Floating-point comparisons are IEEE's.
enum class Op : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kAnd,
  kOr,
  kXor,
  kShiftLeft,
  kShiftRight,
  kEqual,
  kLess,
  kLessEqual,
};

enum class Access : uint8_t {
  kPlain,
  kUnchanging,  // Nothing writes there while the function runs, so loads may move and merge.
  kShared,      // Other workers may write there at the same time.
};

enum class Odds : uint8_t { kUnknown, kUnlikely };

// The IR of one exported function and its helpers. Each takes two pointers and returns an int32.
class Module;
struct ModuleDeleter {
  void operator()(Module* module) const;
};
using ModulePtr = std::unique_ptr<Module, ModuleDeleter>;

class Instructions {
 public:
  // Names cost time, and are kept only for people to read.
  explicit Instructions(bool keep_names);
  Instructions(const Instructions&) = delete;
  Instructions& operator=(const Instructions&) = delete;
  ~Instructions();

  ModulePtr finish(RawValue exported, std::string_view name);
  size_t size() const;  // A measure of the code emitted so far.
  // Of the instructions that follow. If it is ever set, the finished module needs attach_source.
  void set_origin(Origin origin);

  RawValue new_function(std::string_view name);
  RawValue parameter(RawValue function, unsigned index);
  Label new_block(std::string_view name);
  // Puts a new block at the function's end, and continues there.
  void start_block(RawValue function, Label block);
  // Continues at the end of a block, and returns the one that it leaves.
  Label continue_in(Label block);
  void jump(Label target);
  void branch(RawValue condition, Label then, Label otherwise, Odds odds);
  void return_value(RawValue value);

  RawValue integer(Kind kind, UInt128 bits);
  RawValue real(Kind kind, double value);
  RawValue zero(Kind kind);
  RawValue constant_bytes(std::string_view bytes);
  bool is_constant(RawValue value) const;
  std::optional<bool> known_truth(RawValue condition) const;
  Kind kind_of_value(RawValue value) const;
  bool keeps_names() const;
  void set_name(RawValue value, std::string_view name);

  RawValue binary(Op op, RawValue a, RawValue b, bool is_signed);
  // Signed addition, subtraction or multiplication, and whether it overflowed.
  std::pair<RawValue, RawValue> checked(Op op, RawValue a, RawValue b);
  RawValue negate_real(RawValue value);
  RawValue square_root(RawValue value);
  RawValue convert(RawValue value, Kind to, bool from_signed);
  RawValue reinterpret(RawValue value, Kind to);
  RawValue choose(RawValue condition, RawValue then, RawValue otherwise);
  RawValue count_ones(RawValue value);
  RawValue count_trailing_zeros(RawValue value);
  // A bit for each of the 64-bit words at `words` that equals `wanted` in the bits of `mask`.
  RawValue match_words(RawValue words, unsigned count, uint64_t mask, RawValue wanted);

  RawValue stack_variable(Kind kind);
  RawValue stack_bytes(size_t bytes);
  RawValue offset(RawValue pointer, RawValue bytes);
  RawValue load(Kind kind, RawValue pointer, Access access);
  void store(RawValue pointer, RawValue value, Access access);
  // Of a vector. The instructions on values take those too, also beside a scalar, which stands for
  // all lanes. In memory, its booleans are bits.
  RawValue load_lanes(Kind kind, RawValue pointer, unsigned lanes);
  void store_lanes(RawValue pointer, RawValue value, unsigned lanes);
  RawValue fetch_add(RawValue pointer, RawValue amount);
  void copy_bytes(RawValue to, RawValue from, size_t bytes);
  void clear_bytes(RawValue pointer, RawValue bytes);
  RawValue bytes_equal(RawValue a, RawValue b, RawValue bytes);
  void emit_prefetch(RawValue pointer);

  // A function of the runtime, which is linked by its symbol.
  RawValue import(std::string_view symbol, void* address, Kind result, std::span<const Kind> args);
  RawValue call(RawValue function, Kind result, std::span<const RawValue> args);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace sqlc::codegen
