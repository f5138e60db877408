#pragma once

#include <array>

#include "codegen/pipelines/query.h"
#include "optimizer/facts/facts.h"

namespace sqlc::codegen {

struct TextVal {
  Val<const char*> data;
  Val<uint64_t> size;
};

// A SQL value in the running query. Its facts decide how it is held: as a 64-bit integer or code, a
// 128-bit integer, a double, or text. What a NULL holds is arbitrary, but always safe to decode.
class SqlVal {
 public:
  static SqlVal of_integer(ValueFacts facts, RawValue integer, Val<bool> null);
  static SqlVal of_real(Type type, Val<double> real, Val<bool> null);
  static SqlVal of_text(Type type, TextVal text, Val<bool> null, bool transient);
  static SqlVal of_boolean(Val<bool> truth, Val<bool> null);
  static SqlVal literal(Builder& b, const Value& value);
  static SqlVal null_of(Builder& b, ValueFacts facts);

  // Reads `width` bytes: an integer or code, a float or double, or a Text.
  static SqlVal load(Val<const std::byte*> address, int width, ValueFacts facts, Val<bool> null,
                     Access access);
  // Writes zeros for a NULL.
  void store(Address address, int width) const;

  const ValueFacts& facts() const { return facts_; }
  Type type() const { return facts_.type; }
  Val<bool> null() const { return null_; }
  bool is_wide() const { return facts_.is_integral() && facts_.range.width() > 8; }
  // Its text lasts only as long as the morsel.
  bool transient() const { return transient_; }

  template <typename T = int64_t>
  Val<T> integer() const {
    return {code(), code().convert(parts_[0], kind_of<T>(), true)};
  }
  Val<double> real() const { return {code(), parts_[0]}; }
  TextVal text(Pipeline& b) const;
  Val<bool> is_true() const { return !null_ & (integer() != 0); }
  Val<bool> is_false() const { return !null_ & (integer() == 0); }

  // The same value under other facts that are also true of it, decoded if they have no codes.
  SqlVal conform(Pipeline& b, const ValueFacts& facts) const;
  SqlVal decoded(Pipeline& b) const;
  SqlVal or_null(Val<bool> null) const;
  SqlVal marked_transient(bool transient) const;
  // With its text copied if it would not outlast the morsel.
  SqlVal lasting(Pipeline& b) const;
  const SqlVal& named(std::string_view name) const;

  // Both have the same facts.
  friend SqlVal select(Val<bool> condition, const SqlVal& then, const SqlVal& otherwise);

 private:
  friend class SqlVar;
  using Parts = std::array<RawValue, 2>;  // Only text has a second.

  SqlVal(ValueFacts facts, Val<bool> null, Parts parts, bool transient = false);
  Instructions& code() const { return null_.code(); }

  ValueFacts facts_;
  Val<bool> null_;
  Parts parts_;
  bool transient_;
};

// A SQL value that is set on several paths. It starts as NULL.
class SqlVar {
 public:
  SqlVar(Pipeline& b, const ValueFacts& facts);

  void set(const SqlVal& value);
  SqlVal get() const;

 private:
  Pipeline& b_;
  SqlVal shape_;
  Var<bool> null_;
  SqlVal::Parts addresses_{};
};

// The bytes that a value with these facts takes in a stored row.
int stored_width(const ValueFacts& facts);

// The arrays of a resident column.
Val<const std::byte*> values_of(Pipeline& b, const std::shared_ptr<const Column>& column);
Val<const uint64_t*> validity_of(Pipeline& b, const std::shared_ptr<const Column>& column);

// Reads a row of a resident column. Text is a code into `wanted`, if the column has such codes.
SqlVal fetch(Pipeline& b, const std::shared_ptr<const Column>& column, Val<uint64_t> row,
             const std::shared_ptr<const StringHeap>& wanted = nullptr);

// Reads rows of numbers or dictionary codes into a vector. Both `first` and `lanes` are multiples
// of 8.
SqlVal fetch_lanes(Pipeline& b, const std::shared_ptr<const Column>& column, Val<uint64_t> first,
                   unsigned lanes);

// To and from the form that bodies take.
void store_scalar(Pipeline& b, Val<Scalar*> scalar, const SqlVal& value);
SqlVal load_scalar(Pipeline& b, Val<const Scalar*> scalar, const ValueFacts& facts);

}  // namespace sqlc::codegen
