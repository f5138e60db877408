#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "runtime/types/scalar.h"

// Finds the type of a column of text, as people and spreadsheets spell values, and reads it.
namespace sqlc {

struct PlainNumber;

enum class DecimalMark : uint8_t { kPoint, kComma };  // The other sign may group thousands.
enum class DateOrder : uint8_t { kDayFirst, kMonthFirst };

// What settles a column whose own values can be read in two ways, such as 1,234 or 01/02/2024.
struct Conventions {
  std::optional<DecimalMark> mark;
  std::optional<DateOrder> order;
};

struct TextType {
  // Nothing if the text is not such a value. Blanks around a value that is no string are ignored,
  // and blanks alone are NULL. A BINARY value is left as it is spelled.
  std::optional<Scalar> parse(std::string_view text) const;

  Type type = TypeId::kString;
  DecimalMark mark = DecimalMark::kPoint;
  DateOrder order = DateOrder::kDayFirst;
};

// The ways in which all the values of a column so far can be read.
class TextEvidence {
 public:
  void add(std::string_view text);
  // The texts are padded, and those without an address are NULL.
  void add_all(std::span<const Text> texts);
  // Adds a value that is known to be text, whatever it looks like.
  void add_text();
  void merge(const TextEvidence& other);

  bool has_values() const { return has_values_; }
  // No value can change the outcome any more.
  bool is_text() const;
  // The conventions that these values can only be read by.
  Conventions proven() const;
  // A string, unless one type holds every value and the values have one meaning.
  TextType conclude(Conventions conventions) const;

 private:
  struct Numbers {
    void add(std::string_view text, DecimalMark mark);
    void merge(const Numbers& other);
    Type type() const;
    // Whether adding it would change nothing, if its point is the decimal mark.
    bool cover(const PlainNumber& number) const;

    bool possible = true;
    bool marked = false;      // Some value has the decimal mark.
    bool grouped = false;     // Some value has groups of thousands.
    bool spaced = false;      // With spaces between them.
    bool accounting = false;  // Some value is negative like (1.50) or 1.50-.
    bool usual = false;       // Some value is not.
    bool beyond_bigint = false;
    bool beyond_double = false;
    bool needs_bigint = false;  // For a whole number that DOUBLE would change.
    bool overlong = false;      // Some number has more digits than it takes to spell any DOUBLE.
    bool needs_double = false;  // For an exponent, NaN or infinity.
    int whole_digits = 0;       // A lone zero counts as none.
    int fraction_digits = 0;
  };

  void add_evident(Type type);
  size_t count_covered(std::span<const Text> texts) const;

  bool has_values_ = false;
  bool booleans_ = true;
  Type evident_;                    // The `evident_type` of all values, and NULL before the first.
  std::array<Numbers, 2> numbers_;  // By DecimalMark.
  std::array<bool, 2> dates_{true, true};  // By DateOrder.
  bool order_matters_ = false;
  bool has_times_ = false;
  bool beyond_timestamp_ = false;
};

// BINARY or an interval, if the text is spelled as only such a value is. Otherwise STRING.
Type evident_type(std::string_view text);

// Whether a column with only this text would not be one of strings.
bool looks_typed(std::string_view text);

}  // namespace sqlc
