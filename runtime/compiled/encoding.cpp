#include "runtime/compiled/encoding.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <mutex>
#include <type_traits>
#include <utility>

#include "runtime/base/diagnostic.h"
#include "runtime/base/installation.h"
#include "runtime/database/record.h"
#include "runtime/expression/body_names.h"
#include "runtime/expression/function.h"
#include "runtime/memory/buffer.h"

namespace sqlc {
namespace {

using database::RecordReader;
using database::RecordWriter;
using functions::NamedBody;

constexpr std::string_view kMagic = "sqlc-query";

// Expressions point to functions that live for ever. There are only so many different ones.
const ScalarFunction& lasting_function(std::string name, const ScalarFunction& function) {
  static std::mutex mutex;
  static std::map<std::tuple<std::string, uintptr_t, bool>, ScalarFunction> functions;
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = functions.try_emplace(
      {std::move(name), std::bit_cast<uintptr_t>(function.body), function.can_fail}, function);
  if (is_new) entry->second.name = std::get<std::string>(entry->first);
  return entry->second;
}

// Moves values to a RecordWriter or from a RecordReader. A plain struct needs no description, as
// its declaration lists its members, and a member of a type without a rule does not compile.
//
// The rule for any other type turns the value into simpler ones, moves those, and if it is reading
// makes the value of them.
template <typename Record>
class Transfer {
 public:
  explicit Transfer(Record& record) : record_(record) {}

  template <typename... Values>
  void operator()(Values&... values) {
    (move(values), ...);
  }

 private:
  static constexpr bool kReads = std::is_same_v<Record, RecordReader>;

  template <typename T>
    requires std::is_aggregate_v<T>
  void move(T& value) {
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wc++26-extensions"
    auto& [... members] = value;
#pragma clang diagnostic pop
    (*this)(members...);
  }

  template <typename T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  void move(T& value) {
    if constexpr (std::is_signed_v<T>) {
      through<Int128>(value, [](auto number) { return number; }, [](Int128 n) { return T(n); });
    } else {
      record_(value);
    }
  }

  void move(Int128& value) { record_(value); }
  void move(std::string& text) { record_(text); }
  void move(Type& type) { record_(type); }
  void move(double& real) {
    through<uint64_t>(real, std::bit_cast<uint64_t, double>, std::bit_cast<double, uint64_t>);
  }

  template <typename T>
  void move(std::vector<T>& values) {
    size_t count = values.size();
    move(count);
    if constexpr (kReads) values.resize(count);
    for (T& value : values) move(value);
  }

  template <typename T>
  void move(std::optional<T>& value) {
    bool present = value.has_value();
    move(present);
    if (present) move(kReads ? value.emplace() : *value);
  }

  template <typename First, typename Second>
  void move(std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }

  template <typename Key, typename Mapped>
  void move(std::map<Key, Mapped>& map) {
    using Pairs = std::vector<std::pair<Key, Mapped>>;
    through<Pairs>(map, std::ranges::to<Pairs>(), std::ranges::to<std::map<Key, Mapped>>());
  }

  template <typename... Kinds>
  void move(std::variant<Kinds...>& value) {
    size_t index = value.index();
    move(index);
    if constexpr (kReads) {
      size_t kind = 0;
      record_.require(((kind++ == index && (value.template emplace<Kinds>(), true)) || ...));
    }
    std::visit(*this, value);
  }

  // What is shared stays so. It is numbered, and its contents follow the first mention.
  template <typename T>
  void move(std::shared_ptr<const T>& pointer) {
    size_t number = kReads ? 0 : numbers_.try_emplace(pointer.get(), shared_.size()).first->second;
    move(number);
    if (number == shared_.size()) {
      const auto object = kReads ? std::make_shared<T>() : std::const_pointer_cast<T>(pointer);
      shared_.push_back(object);
      move(*object);
    }
    if constexpr (kReads) pointer = std::static_pointer_cast<const T>(shared_.at(number));
  }

  // Tables are given when the query runs.
  void move(std::shared_ptr<const Table>& /*table*/) {}
  void move(std::shared_ptr<const Claims>& /*claims*/) {}

  void move(std::shared_ptr<const LookupTable>& /*lookup*/) {
    throw Diagnostic(ErrorKind::kInternal, {}, "a parameter's formula has a lookup table");
  }

  void move(Span& span) {
    through<size_t>(
        span.source,
        [&](const Source* source) {
          const auto found = numbers_.find(source);
          return found != numbers_.end() ? found->second : 0;
        },
        [&](size_t number) { return static_cast<const Source*>(shared_.at(number).get()); });
    (*this)(span.begin, span.end);
  }

  void move(Value& value) {
    Type type = value.type();
    Scalar scalar = value.scalar();
    std::string text(value.as_text());
    (*this)(type, scalar.null);
    if (!scalar.null && type.is_text()) {
      move(text);
      scalar.text = Text::of(text);
    } else if (!scalar.null) {
      type.is_real() ? move(scalar.real) : move(scalar.integer);
    }
    if constexpr (kReads) value = Value(type, scalar);
  }

  void move(SharedBytes& array) {
    through<std::string>(
        array,
        [](const SharedBytes& from) {
          return std::string(reinterpret_cast<const char*>(from.bytes.data()), from.bytes.size());
        },
        [](const std::string& bytes) {
          // Aligned and padded as the arrays of a column are.
          const auto copy = std::make_shared<std::vector<Int128>>(
              (bytes.size() + Buffer::kPadding) / sizeof(Int128) + 1);
          std::memcpy(copy->data(), bytes.data(), bytes.size());
          return SharedBytes{std::as_bytes(std::span(*copy)).first(bytes.size()), copy};
        });
  }

  void move(NamedBody::Body& body) {
    through<std::string>(body, NamedBody::name_of, NamedBody::find);
  }

  void move(const ScalarFunction*& function) {
    ScalarFunction copy = kReads ? ScalarFunction{} : *function;
    std::string name(copy.name);
    NamedBody::Body body = copy.body;
    (*this)(name, body, copy.takes_nulls, copy.may_return_null, copy.can_fail, copy.deterministic);
    copy.body = std::get<ScalarBody>(body);
    if constexpr (kReads) function = &lasting_function(std::move(name), copy);
  }

  template <typename Simpler, typename T>
  void through(T& value, const auto& simplify, const auto& restore) {
    if constexpr (kReads) {
      Simpler simpler{};
      move(simpler);
      value = restore(std::move(simpler));
    } else {
      Simpler simpler(simplify(value));
      move(simpler);
    }
  }

  Record& record_;
  std::vector<std::shared_ptr<const void>> shared_{nullptr};
  absl::flat_hash_map<const void*, size_t> numbers_{{nullptr, 0}};
};

}  // namespace

std::string encode(const CompiledQuery& query) {
  RecordWriter writer(kMagic);
  std::string release(version());
  Transfer{writer}(release, const_cast<CompiledQuery&>(query));  // A writer changes nothing.
  return std::move(writer).finish();
}

CompiledQuery decode(std::string_view bytes) {
  RecordReader reader("the compiled query", bytes, kMagic);
  std::string release;
  reader(release);
  if (release != version()) {
    throw Diagnostic(ErrorKind::kIo, {}, "the query was compiled by sqlc {}, and this is sqlc {}",
                     release, version());
  }
  CompiledQuery query;
  Transfer{reader}(query);
  reader.finish();
  return query;
}

}  // namespace sqlc
