#include "codegen/ir/instructions.h"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "codegen/llvm/module.h"

namespace sqlc::codegen {
namespace {

// Rows are packed, so nothing is taken to be aligned unless it is accessed atomically.
constexpr llvm::Align kUnaligned;

struct Opcodes {
  unsigned for_unsigned;
  unsigned for_signed;
  unsigned for_real;
};

using I = llvm::Instruction;
using C = llvm::CmpInst;
constexpr std::array<Opcodes, 13> kOpcodes = {{
    {I::Add, I::Add, I::FAdd},
    {I::Sub, I::Sub, I::FSub},
    {I::Mul, I::Mul, I::FMul},
    {I::UDiv, I::SDiv, I::FDiv},
    {I::URem, I::SRem, I::FRem},
    {I::And, I::And},
    {I::Or, I::Or},
    {I::Xor, I::Xor},
    {I::Shl, I::Shl},
    {I::LShr, I::AShr},
    {C::ICMP_EQ, C::ICMP_EQ, C::FCMP_OEQ},
    {C::ICMP_ULT, C::ICMP_SLT, C::FCMP_OLT},
    {C::ICMP_ULE, C::ICMP_SLE, C::FCMP_OLE},
}};

// Facts make many flags and offsets constant. Dropping them here keeps the fast tier's code small,
// and lets the generator see that a branch is never taken.
RawValue simplify(Op op, RawValue a, RawValue b) {
  namespace match = llvm::PatternMatch;
  const bool commutes =
      op == Op::kAdd || op == Op::kMultiply || op == Op::kAnd || op == Op::kOr || op == Op::kXor;
  if (commutes && llvm::isa<llvm::Constant>(a)) std::swap(a, b);
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(b);
  if (constant == nullptr || op >= Op::kEqual || op == Op::kRemainder) return nullptr;
  if (op == Op::kMultiply || op == Op::kDivide) return constant->isOne() ? a : nullptr;
  if (constant->isZero()) return op == Op::kAnd ? b : a;
  if (constant->isMinusOne() && op == Op::kAnd) return a;
  if (constant->isMinusOne() && op == Op::kOr) return b;
  RawValue negated = nullptr;
  const bool is_not = constant->isMinusOne() && op == Op::kXor;
  return is_not && match::match(a, match::m_Not(match::m_Value(negated))) ? negated : nullptr;
}

}  // namespace

void ModuleDeleter::operator()(Module* module) const { delete module; }

struct Instructions::Impl {
  ModulePtr module{new Module};
  llvm::IRBuilder<> ir{module->context};
  std::vector<Label> blocks;
  llvm::DISubprogram* provisional_scope = nullptr;  // Of all origins, until attach_source.

  llvm::Type* type(Kind kind) {
    switch (kind) {
      case Kind::kVoid:
        return ir.getVoidTy();
      case Kind::kBool:
        return ir.getInt1Ty();
      case Kind::kFloat:
        return ir.getFloatTy();
      case Kind::kDouble:
        return ir.getDoubleTy();
      case Kind::kPointer:
        return ir.getPtrTy();
      default:
        return ir.getIntNTy(8U << (std::to_underlying(kind) - std::to_underlying(Kind::kInt8)));
    }
  }

  // With as many lanes as the value has.
  llvm::Type* type_like(RawValue value, Kind kind) {
    return value->getType()->getWithNewType(type(kind));
  }

  // If one operand is a vector, makes all of them vectors.
  void match_lanes(std::initializer_list<RawValue*> operands) {
    const auto is_vector = [](RawValue* operand) { return (*operand)->getType()->isVectorTy(); };
    const auto* vector = std::ranges::find_if(operands, is_vector);
    if (vector == operands.end()) return;
    const auto lanes = llvm::cast<llvm::VectorType>((**vector)->getType())->getElementCount();
    for (RawValue* operand : operands) {
      if (!is_vector(operand)) *operand = ir.CreateVectorSplat(lanes, *operand);
    }
  }

  template <typename MemoryInstruction>
  void set_access(MemoryInstruction* instruction, llvm::Type* type, Access access) {
    if (access == Access::kUnchanging) {
      instruction->setMetadata(llvm::LLVMContext::MD_invariant_load,
                               llvm::MDNode::get(module->context, {}));
    } else if (access == Access::kShared) {
      instruction->setAlignment(llvm::Align(type->getPrimitiveSizeInBits() / 8));
      instruction->setAtomic(llvm::AtomicOrdering::Monotonic);
    }
  }
};

Instructions::Instructions(bool keep_names) : impl_(std::make_unique<Impl>()) {
  impl_->module->context.setDiscardValueNames(!keep_names);
}

// If generation ended in an error, some blocks belong to no function yet.
Instructions::~Instructions() {
  if (!impl_->module || impl_->module->ir.empty()) return;
  for (const Label block : impl_->blocks) {
    if (block->getParent() == nullptr)
      block->insertInto(&impl_->module->ir.getFunctionList().front());
  }
}

ModulePtr Instructions::finish(RawValue exported, std::string_view name) {
  Module& module = *impl_->module;
  for (llvm::Function& function : module.ir) {
    if (!function.isDeclaration()) llvm::EliminateUnreachableBlocks(function);
  }
  module.exported = llvm::cast<llvm::Function>(exported);
  module.exported->setLinkage(llvm::Function::ExternalLinkage);
  module.name = name;
  return std::move(impl_->module);
}

size_t Instructions::size() const { return impl_->blocks.size(); }

void Instructions::set_origin(Origin origin) {
  Module& module = *impl_->module;
  llvm::DISubprogram*& scope = impl_->provisional_scope;
  if (scope == nullptr) {
    scope = llvm::DIBuilder(module.ir).createFunction(nullptr, "", "", nullptr, 0, nullptr, 0);
  }
  impl_->ir.SetCurrentDebugLocation(
      llvm::DILocation::get(module.context, origin.line, origin.site, scope));
}

RawValue Instructions::new_function(std::string_view name) {
  llvm::IRBuilder<>& ir = impl_->ir;
  auto* function = llvm::Function::Create(
      llvm::FunctionType::get(ir.getInt32Ty(), {ir.getPtrTy(), ir.getPtrTy()}, false),
      llvm::Function::InternalLinkage, keeps_names() ? name : "f", impl_->module->ir);
  function->addFnAttr(llvm::Attribute::NoUnwind);
  function->getArg(0)->setName("views");
  function->getArg(1)->setName("morsel");
  return function;
}

RawValue Instructions::parameter(RawValue function, unsigned index) {
  return llvm::cast<llvm::Function>(function)->getArg(index);
}

Label Instructions::new_block(std::string_view name) {
  return impl_->blocks.emplace_back(llvm::BasicBlock::Create(impl_->module->context, name));
}

void Instructions::start_block(RawValue function, Label block) {
  block->insertInto(llvm::cast<llvm::Function>(function));
  continue_in(block);
}

Label Instructions::continue_in(Label block) {
  const Label left = impl_->ir.GetInsertBlock();
  if (block != nullptr) impl_->ir.SetInsertPoint(block);
  return left;
}

void Instructions::jump(Label target) { impl_->ir.CreateBr(target); }

void Instructions::branch(RawValue condition, Label then, Label otherwise, Odds odds) {
  llvm::MDNode* weights =
      odds == Odds::kUnlikely
          ? llvm::MDBuilder(impl_->module->context).createUnlikelyBranchWeights()
          : nullptr;
  impl_->ir.CreateCondBr(condition, then, otherwise, weights);
}

void Instructions::return_value(RawValue value) {
  const Label block = impl_->ir.CreateRet(value)->getParent();
  block->moveAfter(&block->getParent()->back());
}

RawValue Instructions::integer(Kind kind, UInt128 bits) {
  const llvm::APInt wide(128, {static_cast<uint64_t>(bits), static_cast<uint64_t>(bits >> 64U)});
  return impl_->ir.getInt(wide.trunc(impl_->type(kind)->getIntegerBitWidth()));
}

RawValue Instructions::real(Kind kind, double value) {
  return llvm::ConstantFP::get(impl_->type(kind), value);
}

RawValue Instructions::zero(Kind kind) { return llvm::Constant::getNullValue(impl_->type(kind)); }

RawValue Instructions::constant_bytes(std::string_view bytes) {
  return impl_->ir.CreateGlobalString(bytes, "text", 0, &impl_->module->ir);
}

bool Instructions::is_constant(RawValue value) const { return llvm::isa<llvm::Constant>(value); }

std::optional<bool> Instructions::known_truth(RawValue condition) const {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(condition);
  return constant != nullptr ? std::optional(constant->isOne()) : std::nullopt;
}

Kind Instructions::kind_of_value(RawValue value) const {
  auto kind = Kind::kBool;
  while (impl_->type(kind) != value->getType())
    kind = static_cast<Kind>(std::to_underlying(kind) + 1);
  return kind;
}

bool Instructions::keeps_names() const { return !impl_->module->context.shouldDiscardValueNames(); }

void Instructions::set_name(RawValue value, std::string_view name) {
  if (llvm::isa<llvm::Instruction>(value) && !value->hasName()) value->setName(name);
}

RawValue Instructions::binary(Op op, RawValue a, RawValue b, bool is_signed) {
  if (const RawValue simple = simplify(op, a, b)) return simple;
  impl_->match_lanes({&a, &b});
  const Opcodes& opcodes = kOpcodes[std::to_underlying(op)];
  unsigned opcode = is_signed ? opcodes.for_signed : opcodes.for_unsigned;
  if (a->getType()->isFPOrFPVectorTy()) opcode = opcodes.for_real;
  if (op >= Op::kEqual) return impl_->ir.CreateCmp(static_cast<C::Predicate>(opcode), a, b);
  return impl_->ir.CreateBinOp(static_cast<I::BinaryOps>(opcode), a, b);
}

std::pair<RawValue, RawValue> Instructions::checked(Op op, RawValue a, RawValue b) {
  constexpr std::array kIntrinsics = {llvm::Intrinsic::sadd_with_overflow,
                                      llvm::Intrinsic::ssub_with_overflow,
                                      llvm::Intrinsic::smul_with_overflow};
  llvm::IRBuilder<>& ir = impl_->ir;
  const RawValue both =
      ir.CreateIntrinsic(kIntrinsics.at(std::to_underlying(op)), a->getType(), {a, b});
  return {ir.CreateExtractValue(both, 0), ir.CreateExtractValue(both, 1)};
}

RawValue Instructions::negate_real(RawValue value) { return impl_->ir.CreateFNeg(value); }

RawValue Instructions::convert(RawValue value, Kind to, bool from_signed) {
  llvm::Type* type = impl_->type_like(value, to);
  if (value->getType() == type) return value;
  return impl_->ir.CreateCast(llvm::CastInst::getCastOpcode(value, from_signed, type, true), value,
                              type);
}

RawValue Instructions::reinterpret(RawValue value, Kind to) {
  return impl_->ir.CreateBitOrPointerCast(value, impl_->type_like(value, to));
}

RawValue Instructions::choose(RawValue condition, RawValue then, RawValue otherwise) {
  if (const std::optional<bool> known = known_truth(condition)) return *known ? then : otherwise;
  if (then == otherwise) return then;
  impl_->match_lanes({&condition, &then, &otherwise});
  auto* select = impl_->ir.Insert(llvm::SelectInst::Create(condition, then, otherwise));
  // Or the back end may turn it into the branch that the generator has avoided.
  select->setMetadata(llvm::LLVMContext::MD_unpredictable,
                      llvm::MDNode::get(impl_->module->context, {}));
  return select;
}

RawValue Instructions::square_root(RawValue value) {
  return impl_->ir.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, value);
}

RawValue Instructions::count_ones(RawValue value) {
  return impl_->ir.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, value);
}

RawValue Instructions::count_trailing_zeros(RawValue value) {
  return impl_->ir.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, value, impl_->ir.getFalse());
}

RawValue Instructions::match_words(RawValue words, unsigned count, uint64_t mask, RawValue wanted) {
  llvm::IRBuilder<>& ir = impl_->ir;
  const RawValue lanes =
      ir.CreateAlignedLoad(llvm::FixedVectorType::get(ir.getInt64Ty(), count), words, kUnaligned);
  const RawValue equal =
      ir.CreateICmpEQ(ir.CreateAnd(lanes, mask), ir.CreateVectorSplat(count, wanted));
  return ir.CreateZExt(ir.CreateBitCast(equal, ir.getIntNTy(count)), ir.getInt64Ty());
}

RawValue Instructions::stack_variable(Kind kind) {
  return impl_->ir.CreateAlloca(impl_->type(kind == Kind::kBool ? Kind::kInt8 : kind));
}

RawValue Instructions::stack_bytes(size_t bytes) {
  llvm::AllocaInst* memory =
      impl_->ir.CreateAlloca(llvm::ArrayType::get(impl_->ir.getInt8Ty(), bytes));
  memory->setAlignment(llvm::Align(16));
  return memory;
}

RawValue Instructions::offset(RawValue pointer, RawValue bytes) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(bytes);
  return constant != nullptr && constant->isZero() ? pointer
                                                   : impl_->ir.CreatePtrAdd(pointer, bytes);
}

// As in C++, a bool in memory is a byte.
RawValue Instructions::load(Kind kind, RawValue pointer, Access access) {
  llvm::Type* type = impl_->type(kind == Kind::kBool ? Kind::kInt8 : kind);
  llvm::LoadInst* load = impl_->ir.CreateAlignedLoad(type, pointer, kUnaligned);
  impl_->set_access(load, type, access);
  return kind == Kind::kBool ? impl_->ir.CreateIsNotNull(load) : load;
}

void Instructions::store(RawValue pointer, RawValue value, Access access) {
  if (value->getType()->isIntegerTy(1)) value = convert(value, Kind::kInt8, false);
  impl_->set_access(impl_->ir.CreateAlignedStore(value, pointer, kUnaligned), value->getType(),
                    access);
}

RawValue Instructions::load_lanes(Kind kind, RawValue pointer, unsigned lanes) {
  llvm::Type* type = llvm::FixedVectorType::get(impl_->type(kind), lanes);
  llvm::LoadInst* load = impl_->ir.CreateAlignedLoad(type, pointer, kUnaligned);
  impl_->set_access(load, type, Access::kUnchanging);
  return load;
}

void Instructions::store_lanes(RawValue pointer, RawValue value, unsigned lanes) {
  if (!value->getType()->isVectorTy()) value = impl_->ir.CreateVectorSplat(lanes, value);
  impl_->ir.CreateAlignedStore(value, pointer, kUnaligned);
}

RawValue Instructions::fetch_add(RawValue pointer, RawValue amount) {
  return impl_->ir.CreateAtomicRMW(llvm::AtomicRMWInst::Add, pointer, amount, llvm::Align(8),
                                   llvm::AtomicOrdering::Monotonic);
}

void Instructions::copy_bytes(RawValue to, RawValue from, size_t bytes) {
  impl_->ir.CreateMemCpy(to, kUnaligned, from, kUnaligned, bytes);
}

void Instructions::clear_bytes(RawValue pointer, RawValue bytes) {
  impl_->ir.CreateMemSet(pointer, impl_->ir.getInt8(0), bytes, kUnaligned);
}

// LLVM knows memcmp, and expands it where the size is a small constant.
RawValue Instructions::bytes_equal(RawValue a, RawValue b, RawValue bytes) {
  const RawValue compare = import("memcmp", reinterpret_cast<void*>(&std::memcmp), Kind::kInt32,
                                  std::array{Kind::kPointer, Kind::kPointer, Kind::kInt64});
  return impl_->ir.CreateIsNull(call(compare, Kind::kInt32, std::array{a, b, bytes}));
}

void Instructions::emit_prefetch(RawValue pointer) {
  constexpr uint32_t kRead = 0;
  constexpr uint32_t kAllCacheLevels = 3;
  constexpr uint32_t kData = 1;
  llvm::IRBuilder<>& ir = impl_->ir;
  ir.CreateIntrinsic(
      llvm::Intrinsic::prefetch, ir.getPtrTy(),
      {pointer, ir.getInt32(kRead), ir.getInt32(kAllCacheLevels), ir.getInt32(kData)});
}

RawValue Instructions::import(std::string_view symbol, void* address, Kind result,
                              std::span<const Kind> args) {
  Module& module = *impl_->module;
  if (llvm::Function* known = module.ir.getFunction(symbol)) return known;
  llvm::SmallVector<llvm::Type*> types;
  for (const Kind kind : args) types.push_back(impl_->type(kind));
  module.imports.emplace_back(symbol, address);
  return llvm::Function::Create(llvm::FunctionType::get(impl_->type(result), types, false),
                                llvm::Function::ExternalLinkage, symbol, module.ir);
}

RawValue Instructions::call(RawValue function, Kind result, std::span<const RawValue> args) {
  llvm::SmallVector<llvm::Type*> types;
  for (const RawValue arg : args) types.push_back(arg->getType());
  llvm::CallInst* call =
      impl_->ir.CreateCall(llvm::FunctionType::get(impl_->type(result), types, false), function,
                           {args.data(), args.size()});
  call->setDoesNotThrow();
  return call;
}

}  // namespace sqlc::codegen
