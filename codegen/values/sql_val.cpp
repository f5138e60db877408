#include "codegen/values/sql_val.h"

#include <algorithm>
#include <utility>

#include "runtime/execution/support.h"

namespace sqlc::codegen {
namespace {

Kind register_kind(const ValueFacts& facts) {
  return facts.range.width() > 8 ? Kind::kInt128 : Kind::kInt64;
}

Kind real_kind(int width) { return width == 4 ? Kind::kFloat : Kind::kDouble; }

ValueFacts without_codes(const ValueFacts& facts) {
  if (!facts.strings) return facts;
  return {.type = facts.type, .nullable = facts.nullable};
}

// The processor's own prefetching ends with each page, and falls behind on long texts.
void prefetch_later_rows(Builder& b, const StringHeap& heap, Val<const char*> text) {
  constexpr uint64_t kCachedBytes = 1 << 20;
  constexpr uint64_t kAhead = 4096;
  constexpr uint64_t kLine = 64;
  constexpr uint64_t kMostLines = 4;
  if (heap.byte_count() < kCachedBytes) return;
  const uint64_t lines =
      std::min((heap.byte_count() / heap.count + kLine / 4) / kLine + 1, kMostLines);
  for (uint64_t line = 0; line < lines; ++line) b.prefetch(text + (kAhead + line * kLine));
}

int scalar_width(Type type) { return type.is_real() ? sizeof(double) : sizeof(Int128); }

}  // namespace

// A flag that is known to be false makes the value not nullable, and the reverse.
SqlVal::SqlVal(ValueFacts facts, Val<bool> null, Parts parts, bool transient)
    : facts_(std::move(facts)), null_(null), parts_(parts), transient_(transient) {
  if (!facts_.nullable) null_ = Val<bool>::constant(code(), false);
  facts_.nullable = code().known_truth(null_.raw()) != false;
}

SqlVal SqlVal::of_integer(ValueFacts facts, RawValue integer, Val<bool> null) {
  const RawValue held = null.code().convert(integer, register_kind(facts), true);
  return {std::move(facts), null, {held}};
}

SqlVal SqlVal::of_real(Type type, Val<double> real, Val<bool> null) {
  return {{.type = type}, null, {real.raw()}};
}

SqlVal SqlVal::of_text(Type type, TextVal text, Val<bool> null, bool transient) {
  return {{.type = type}, null, {text.data.raw(), text.size.raw()}, transient};
}

SqlVal SqlVal::of_boolean(Val<bool> truth, Val<bool> null) {
  return of_integer(ValueFacts::unknown(TypeId::kBoolean), truth.as<int64_t>().raw(), null);
}

SqlVal SqlVal::literal(Builder& b, const Value& value) {
  const Type type = value.type();
  if (value.is_null()) return null_of(b, {.type = type});
  const Val<bool> null = b.constant(false);
  if (type.is_real()) return of_real(type, b.constant(value.as_real()), null);
  if (type.is_text()) {
    const TextVal text{{b, b.constant_bytes(value.as_text())}, b.constant(value.as_text().size())};
    return of_text(type, text, null, false);
  }
  const Int128 integer = value.as_integer();
  return of_integer({.type = type, .range = {integer, integer}}, b.constant(integer).raw(), null);
}

SqlVal SqlVal::null_of(Builder& b, ValueFacts facts) {
  facts.nullable = true;
  const Val<bool> null = b.constant(true);
  if (facts.is_integral()) return of_integer(std::move(facts), b.zero(Kind::kInt64), null);
  if (facts.type.is_real()) return of_real(facts.type, b.constant(0.0), null);
  return {std::move(facts), null, {b.zero(Kind::kPointer), b.zero(Kind::kInt64)}};
}

SqlVal SqlVal::load(Val<const std::byte*> address, int width, ValueFacts facts, Val<bool> null,
                    Access access) {
  Instructions& code = address.code();
  if (facts.is_integral()) {
    return of_integer(std::move(facts), code.load(integer_kind(width), address.raw(), access),
                      null);
  }
  if (facts.type.is_real()) {
    const RawValue real = code.load(real_kind(width), address.raw(), access);
    return {std::move(facts), null, {code.convert(real, Kind::kDouble, true)}};
  }
  const auto text = address.as<const Text*>();
  return {std::move(facts),
          null,
          {text[&Text::data].load(access).raw(), text[&Text::size].load(access).raw()}};
}

void SqlVal::store(Address address, int width) const {
  Instructions& code = this->code();
  const auto store_part = [&](RawValue to, RawValue part, Kind kind) {
    const RawValue value = code.convert(part, kind, true);
    code.store(to, code.choose(null_.raw(), code.zero(kind), value), Access::kPlain);
  };
  if (facts_.is_integral()) return store_part(address.raw(), parts_[0], integer_kind(width));
  if (type().is_real()) return store_part(address.raw(), parts_[0], real_kind(width));
  store_part(address.as<Text*>()[&Text::data].raw(), parts_[0], Kind::kPointer);
  store_part(address.as<Text*>()[&Text::size].raw(), parts_[1], Kind::kInt64);
}

TextVal SqlVal::text(Pipeline& b) const {
  const std::shared_ptr<const StringHeap>& heap = facts_.strings;
  if (!heap) return {{b, parts_[0]}, {b, parts_[1]}};
  const auto text_by = [&]<typename Offset>(const Offset* all) -> TextVal {
    const Val<const Offset*> offsets = b.data(all, heap->count + 1, heap) + integer<uint64_t>();
    const auto begin = offsets.read().template as<uint64_t>();
    const Val<const char*> data = b.data(heap->bytes, heap->byte_count(), heap) + begin;
    if (parts_[0] == b.dense_row) prefetch_later_rows(b, *heap, data);
    return {data, (offsets + 1).read().template as<uint64_t>() - begin};
  };
  return heap->offset_width == sizeof(uint32_t)
             ? text_by(static_cast<const uint32_t*>(heap->offsets))
             : text_by(static_cast<const uint64_t*>(heap->offsets));
}

SqlVal SqlVal::conform(Pipeline& b, const ValueFacts& facts) const {
  if (b.known_truth(null_.raw()) == true) return null_of(b, facts);
  if (facts.is_integral()) return of_integer(facts, parts_[0], null_);
  if (!facts_.strings) return {facts, null_, parts_, transient_};
  const TextVal decoded = text(b);
  return {facts, null_, {decoded.data.raw(), decoded.size.raw()}};
}

SqlVal SqlVal::decoded(Pipeline& b) const { return conform(b, without_codes(facts_)); }

SqlVal SqlVal::or_null(Val<bool> null) const {
  ValueFacts facts = facts_;
  facts.nullable = true;
  return {std::move(facts), null_ | null, parts_, transient_};
}

SqlVal SqlVal::marked_transient(bool transient) const {
  return {facts_, null_, parts_, transient && parts_[1] != nullptr};
}

SqlVal SqlVal::lasting(Pipeline& b) const {
  if (!transient_) return *this;
  const TextVal original = text(b);
  const auto copy =
      b.call(SQLC_RUNTIME_FN(sqlc_keep_text), b.worker(), original.data, original.size);
  b.require(copy != nullptr);
  return {facts_, null_, {copy.raw(), parts_[1]}};
}

const SqlVal& SqlVal::named(std::string_view name) const {
  code().set_name(parts_[0], name);
  return *this;
}

SqlVal select(Val<bool> condition, const SqlVal& then, const SqlVal& otherwise) {
  SqlVal::Parts parts{};
  for (size_t i = 0; i < parts.size() && then.parts_[i] != nullptr; ++i) {
    parts[i] = condition.code().choose(condition.raw(), then.parts_[i], otherwise.parts_[i]);
  }
  ValueFacts facts = then.facts_;
  facts.nullable = true;
  return {std::move(facts), select(condition, then.null_, otherwise.null_), parts,
          then.transient_ || otherwise.transient_};
}

SqlVar::SqlVar(Pipeline& b, const ValueFacts& facts)
    : b_(b), shape_(SqlVal::null_of(b, facts)), null_(b, true) {
  for (size_t i = 0; i < addresses_.size() && shape_.parts_[i] != nullptr; ++i) {
    addresses_[i] = b.at_entry([&] { return b.stack_variable(b.kind_of_value(shape_.parts_[i])); });
    b.store(addresses_[i], shape_.parts_[i], Access::kPlain);
  }
  shape_.facts_.nullable = facts.nullable;
}

void SqlVar::set(const SqlVal& value) {
  const SqlVal conformed = value.conform(b_, shape_.facts_);
  shape_.transient_ |= conformed.transient_;
  null_.set(conformed.null_);
  for (size_t i = 0; i < addresses_.size() && addresses_[i] != nullptr; ++i) {
    b_.store(addresses_[i], conformed.parts_[i], Access::kPlain);
  }
}

SqlVal SqlVar::get() const {
  SqlVal::Parts parts{};
  for (size_t i = 0; i < parts.size() && addresses_[i] != nullptr; ++i) {
    parts[i] = b_.load(b_.kind_of_value(shape_.parts_[i]), addresses_[i], Access::kPlain);
  }
  return {shape_.facts_, null_.get(), parts, shape_.transient_};
}

int stored_width(const ValueFacts& facts) {
  return facts.is_integral() ? facts.range.width() : facts.type.width();
}

Val<const std::byte*> values_of(Pipeline& b, const std::shared_ptr<const Column>& column) {
  return b.data(static_cast<const std::byte*>(column->values), column->rows * column->width,
                column);
}

Val<const uint64_t*> validity_of(Pipeline& b, const std::shared_ptr<const Column>& column) {
  return b.data(column->validity, (column->rows + 63) / 64, column);
}

SqlVal fetch(Pipeline& b, const std::shared_ptr<const Column>& column, Val<uint64_t> row,
             const std::shared_ptr<const StringHeap>& wanted) {
  Val<bool> null = b.constant(false);
  if (column->validity != nullptr)
    null = !test_bit(word_of_bit(validity_of(b, column), row).read(), row);
  ValueFacts facts = ValueFacts::of(*column);
  if (column->encoding == Encoding::kHeap) {
    if (!wanted || wanted != column->coded_strings)
      return SqlVal::of_integer(facts, row.raw(), null);
    facts.strings = wanted;
  }
  SqlVal stored = SqlVal::load(values_of(b, column) + row * column->width, column->width, facts,
                               null, Access::kUnchanging);
  if (column->base == 0) return stored;
  return SqlVal::of_integer(facts, (stored.integer() + column->base).raw(), null);
}

SqlVal fetch_lanes(Pipeline& b, const std::shared_ptr<const Column>& column, Val<uint64_t> first,
                   unsigned lanes) {
  Val<bool> null = b.constant(false);
  if (column->validity != nullptr) {
    const auto bits = validity_of(b, column).as<const std::byte*>() + (first >> 3);
    null = !Val<bool>(b, b.load_lanes(Kind::kBool, bits.raw(), lanes));
  }
  const int width = column->width;
  const Val<const std::byte*> values = values_of(b, column) + first * width;
  constexpr uint64_t kPrefetchBytes = 2048;
  for (unsigned line = 0; line < lanes * width; line += 64)
    b.prefetch(values + (kPrefetchBytes + line));
  const RawValue address = values.raw();
  if (column->type.is_real()) {
    const RawValue reals = b.load_lanes(real_kind(width), address, lanes);
    return SqlVal::of_real(column->type, {b, b.convert(reals, Kind::kDouble, true)}, null);
  }
  const RawValue distances = b.load_lanes(integer_kind(width), address, lanes);
  const Val<int64_t> widened(b, b.convert(distances, Kind::kInt64, true));
  return SqlVal::of_integer(ValueFacts::of(*column), (widened + column->base).raw(), null);
}

void store_scalar(Pipeline& b, Val<Scalar*> scalar, const SqlVal& value) {
  value.decoded(b).store(scalar.as<std::byte*>(), scalar_width(value.type()));
  scalar[&Scalar::null].store(value.null());
}

SqlVal load_scalar(Pipeline& b, Val<const Scalar*> scalar, const ValueFacts& facts) {
  const Val<bool> null = facts.nullable ? scalar[&Scalar::null].load() : b.constant(false);
  const SqlVal value = SqlVal::load(scalar.as<const std::byte*>(), scalar_width(facts.type), facts,
                                    null, Access::kPlain);
  return facts.type.is_text() ? select(null, SqlVal::null_of(b, facts), value) : value;
}

}  // namespace sqlc::codegen
