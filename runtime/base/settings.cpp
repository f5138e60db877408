#include "runtime/base/settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>

#include "runtime/base/diagnostic.h"
#include "runtime/base/machine.h"

namespace sqlc {
namespace {

using Words = std::span<const std::string_view>;

constexpr uint32_t kMaxThreads = 1024;
constexpr uint32_t kMaxClusterNodes = 4096;
constexpr uint64_t kMegabyte = uint64_t{1} << 20U;

// Each list is in the order of the values that it names.
constexpr auto kBooleans = std::to_array<std::string_view>({"false", "true"});
constexpr auto kJitModes = std::to_array<std::string_view>({"auto", "fast", "optimized"});
constexpr auto kDistributions = std::to_array<std::string_view>({"auto", "shuffle", "broadcast"});
constexpr auto kSpillModes = std::to_array<std::string_view>({"auto", "always", "never"});
constexpr auto kDoubleQuotes = std::to_array<std::string_view>({"default", "true", "false"});
#define SQLC_NAME(enumerator, name) name,
constexpr auto kOptimizations = std::to_array<std::string_view>({SQLC_OPTIMIZATIONS(SQLC_NAME)});
#undef SQLC_NAME
static_assert(kOptimizations.size() <= decltype(Settings::disabled_optimizations)().size());

// What a SET gives to a setting. Each reading throws if the value is not of its kind.
struct Assignment {
  std::string_view name;
  std::string_view value;

  Diagnostic refusal(std::string_view expected) const {
    return {ErrorKind::kBind, {}, "{} must be {}, not '{}'", name, expected, value};
  }

  uint32_t count_up_to(uint32_t most) const {
    uint32_t count = 0;
    if (absl::SimpleAtoi(value, &count) && count >= 1 && count <= most) return count;
    throw refusal(fmt::format("an integer from 1 to {}", most));
  }

  size_t index_among(Words words) const {
    const auto found = std::ranges::find(words, absl::AsciiStrToLower(value));
    if (found != words.end()) return found - words.begin();
    throw refusal(fmt::format("one of {}", fmt::join(words, ", ")))
        .suggest(value, std::vector<std::string>(words.begin(), words.end()));
  }

  bool boolean() const {
    const std::string word = absl::AsciiStrToLower(value);
    if (word == "1" || word == "on") return true;
    return word != "0" && word != "off" && index_among(kBooleans) == 1;
  }

  // "4GB", "4 GiB" and "4g" are all 4 * 1024^3 bytes.
  uint64_t bytes() const {
    const std::string text = absl::AsciiStrToLower(value);
    const size_t digits = std::min(text.find_first_not_of("0123456789. "), text.size());
    std::string_view unit = std::string_view(text).substr(digits);
    double size = 0;
    if (!absl::SimpleAtod(std::string_view(text).substr(0, digits), &size)) size = 0;
    if (const size_t power = std::string_view("kmgt").find_first_of(unit.substr(0, 1));
        power != std::string_view::npos) {
      size *= static_cast<double>(uint64_t{1024} << (10 * power));
      unit.remove_prefix(unit.substr(1) == "ib" ? 2 : 1);
    }
    if ((unit.empty() || unit == "b") && size >= kMegabyte && size < 0x1p63) {
      return static_cast<uint64_t>(size);
    }
    throw refusal("a size of at least 1MB, such as 4GB");
  }

  std::bitset<64> optimizations() const {
    std::bitset<64> chosen;
    for (const std::string_view word :
         absl::StrSplit(value, absl::ByAnyChar(", "), absl::SkipEmpty())) {
      if (absl::EqualsIgnoreCase(word, "all")) {
        chosen |= (uint64_t{1} << kOptimizations.size()) - 1;
      } else {
        chosen.set(Assignment{"a disabled optimization", word}.index_among(kOptimizations));
      }
    }
    return chosen;
  }
};

std::string spell_bytes(uint64_t bytes) {
  constexpr auto kUnits = std::to_array<std::string_view>({"B", "KB", "MB", "GB", "TB"});
  size_t unit = 0;
  for (; unit + 1 < kUnits.size() && bytes % 1024 == 0; ++unit) bytes /= 1024;
  return fmt::format("{}{}", bytes, kUnits[unit]);
}

std::string spell_optimizations(std::bitset<64> chosen) {
  std::vector<std::string_view> names;
  for (size_t i = 0; i < kOptimizations.size(); ++i) {
    if (chosen[i]) names.push_back(kOptimizations[i]);
  }
  return fmt::format("{}", fmt::join(names, ","));
}

struct Setting {
  std::string_view name;
  std::string_view summary;
  void (*assign)(Settings&, Assignment);
  std::string (*spell)(const Settings&);
  bool affects_results = false;
};

template <uint32_t Settings::* kField, uint32_t kMost>
constexpr Setting count_setting(std::string_view name, std::string_view summary) {
  return {name, summary, [](Settings& s, Assignment to) { s.*kField = to.count_up_to(kMost); },
          [](const Settings& s) { return std::to_string(s.*kField); }};
}

template <bool Settings::* kField, bool kInverted = false>
constexpr Setting boolean_setting(std::string_view name, std::string_view summary) {
  return {name, summary, [](Settings& s, Assignment to) { s.*kField = to.boolean() != kInverted; },
          [](const Settings& s) { return fmt::to_string(s.*kField != kInverted); }};
}

template <auto kField, const auto& kWords>
constexpr Setting choice_setting(std::string_view name, std::string_view summary,
                                 bool affects_results = false) {
  return {name, summary,
          [](Settings& s, Assignment to) {
            s.*kField =
                static_cast<std::remove_reference_t<decltype(s.*kField)>>(to.index_among(kWords));
          },
          [](const Settings& s) { return std::string(kWords[std::to_underlying(s.*kField)]); },
          affects_results};
}

constexpr std::array kSettings = {
    count_setting<&Settings::threads, kMaxThreads>("threads", "Threads that run a statement"),
    Setting{"memory_limit", "Memory for tables and queries together",
            [](Settings& s, Assignment to) { s.memory_limit = to.bytes(); },
            [](const Settings& s) { return spell_bytes(s.memory_limit); }},
    choice_setting<&Settings::spill, kSpillModes>(
        "spill", "Whether queries move rows to disk: auto, always or never"),
    Setting{"temp_directory", "The folder that queries spill to",
            [](Settings& s, Assignment to) { s.temp_directory = to.value; },
            [](const Settings& s) { return s.temp_directory; }},
    count_setting<&Settings::cluster_nodes, kMaxClusterNodes>(
        "cluster_nodes", "Nodes of the cluster that plans are made for"),
    count_setting<&Settings::morsel_rows, Settings::kMaxMorselRows>(
        "morsel_rows", "Rows that a thread takes at a time"),
    choice_setting<&Settings::jit, kJitModes>("jit", "Machine code: auto, fast or optimized"),
    choice_setting<&Settings::join_distribution, kDistributions>(
        "join_distribution", "Joins without a hint: auto, shuffle or broadcast"),
    boolean_setting<&Settings::disable_join_reorder>(
        "disable_join_reorder", "Keep the written join order, unless a hint gives another"),
    boolean_setting<&Settings::strict_hints>("strict_hints",
                                             "Fail a statement if one of its hints is not used"),
    Setting{"disabled_optimizations", "Optimizations to switch off, by name, or all",
            [](Settings& s, Assignment to) { s.disabled_optimizations = to.optimizations(); },
            [](const Settings& s) { return spell_optimizations(s.disabled_optimizations); }},
    boolean_setting<&Settings::disable_join_reorder, /*kInverted=*/true>(
        "hive.cbo.enable", "The opposite of disable_join_reorder"),
    choice_setting<&Settings::double_quotes, kDoubleQuotes>(
        "spark.sql.ansi.doubleQuotedIdentifiers", "Whether \"x\" is a name: default, true or false",
        /*affects_results=*/true),
};

// A setting of another engine that changes answers, and the one value that describes sqlc. A name
// that ends in a dot stands for all the others below it, of which no value is accepted.
struct FixedSetting {
  std::string_view name;
  std::string_view value;
};

constexpr auto kFixedSettings = std::to_array<FixedSetting>({
    {"hive.compat", ""},
    {"hive.default.nulls.last", "false"},
    {"hive.groupby.orderby.position.alias", "true"},
    {"hive.groupby.position.alias", "true"},
    {"hive.local.time.zone", "UTC"},
    {"hive.orderby.position.alias", "true"},
    {"hive.support.quoted.identifiers", "column"},
    {"spark.sql.ansi.enabled", "true"},
    {"spark.sql.ansi.relationPrecedence", "false"},
    {"spark.sql.ansi.enforceReservedKeywords", "false"},
    {"spark.sql.ansi.", ""},
    {"spark.sql.caseSensitive", "false"},
    {"spark.sql.charAsVarchar", "false"},
    {"spark.sql.crossJoin.enabled", "true"},
    {"spark.sql.decimalOperations.allowPrecisionLoss", "true"},
    {"spark.sql.files.ignoreCorruptFiles", "false"},
    {"spark.sql.files.ignoreMissingFiles", "false"},
    {"spark.sql.function.", ""},
    {"spark.sql.groupByAliases", "true"},
    {"spark.sql.groupByOrdinal", "true"},
    {"spark.sql.lateralColumnAlias.enableImplicitResolution", "true"},
    {"spark.sql.legacy.timeParserPolicy", "CORRECTED"},
    {"spark.sql.legacy.", ""},
    {"spark.sql.orderByOrdinal", "true"},
    {"spark.sql.parquet.binaryAsString", "false"},
    {"spark.sql.parquet.datetimeRebaseModeInRead", "CORRECTED"},
    {"spark.sql.parquet.int96RebaseModeInRead", "CORRECTED"},
    {"spark.sql.parquet.mergeSchema", "false"},
    {"spark.sql.parser.escapedStringLiterals", "false"},
    {"spark.sql.parser.quotedRegexColumnNames", "false"},
    {"spark.sql.session.timeZone", "UTC"},
    {"spark.sql.storeAssignmentPolicy", "ANSI"},
    {"spark.sql.timestampType", "TIMESTAMP_LTZ"},
});

// Hive's scripts also tune the engines that it runs on.
constexpr auto kOtherEngines =
    std::to_array<std::string_view>({"hive.", "spark.", "mapred.", "mapreduce.", "tez."});

const Setting* find_setting(std::string_view name) {
  const auto* found = std::ranges::find_if(
      kSettings, [&](const Setting& known) { return absl::EqualsIgnoreCase(name, known.name); });
  return found != kSettings.end() ? found : nullptr;
}

const FixedSetting* find_fixed_setting(std::string_view name) {
  const auto* found = std::ranges::find_if(kFixedSettings, [&](const FixedSetting& fixed) {
    return fixed.name.ends_with('.') ? absl::StartsWithIgnoreCase(name, fixed.name)
                                     : absl::EqualsIgnoreCase(name, fixed.name);
  });
  return found != kFixedSettings.end() ? found : nullptr;
}

Diagnostic unknown_setting(std::string_view name) {
  std::vector<std::string> names;
  names.reserve(kSettings.size());
  for (const Setting& setting : kSettings) names.emplace_back(setting.name);
  return Diagnostic(ErrorKind::kBind, {}, "no setting named '{}'", name).suggest(name, names);
}

}  // namespace

Settings::Settings()
    : threads(std::min(machine_share().cores, kMaxThreads)),
      memory_limit(machine_share().memory_bytes / 5 * 4 / kMegabyte * kMegabyte) {
  // Not /tmp, which is often held in memory.
  const char* chosen = std::getenv("TMPDIR");
  temp_directory = chosen != nullptr && *chosen != 0 ? chosen : "/var/tmp";
}

std::string Settings::set(std::string_view name, std::string_view value) {
  value = absl::StripAsciiWhitespace(value);
  if (const Setting* setting = find_setting(name)) {
    setting->assign(*this, {setting->name, value});
    return "";
  }
  if (const FixedSetting* fixed = find_fixed_setting(name)) {
    if (!fixed->value.empty() && absl::EqualsIgnoreCase(value, fixed->value)) return "";
    throw Diagnostic(ErrorKind::kUnsupported, {},
                     "{} = {} could change results, and is not supported", name, value)
        .advise(fixed->value.empty() ? "" : fmt::format("it is always {}", fixed->value));
  }
  if (std::ranges::any_of(kOtherEngines, [&](std::string_view prefix) {
        return absl::StartsWithIgnoreCase(name, prefix);
      })) {
    return fmt::format("{} tunes another engine, and has no effect", name);
  }
  throw unknown_setting(name);
}

bool Settings::affects_results(std::string_view name) {
  const Setting* setting = find_setting(name);
  return setting != nullptr ? setting->affects_results : find_fixed_setting(name) != nullptr;
}

std::vector<Settings::Listed> Settings::list() const {
  std::vector<Listed> listed;
  listed.reserve(kSettings.size());
  for (const Setting& setting : kSettings) listed.push_back(show(setting.name));
  return listed;
}

Settings::Listed Settings::show(std::string_view name) const {
  if (const Setting* setting = find_setting(name)) {
    return {std::string(setting->name), setting->spell(*this), std::string(setting->summary)};
  }
  if (const FixedSetting* fixed = find_fixed_setting(name);
      fixed != nullptr && !fixed->value.empty()) {
    return {std::string(fixed->name), std::string(fixed->value), "Cannot be changed"};
  }
  throw unknown_setting(name);
}

}  // namespace sqlc
