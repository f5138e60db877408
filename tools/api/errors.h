#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "sqlc/connection.h"

namespace sqlc::api {

// Throws the exception in flight as the caller is to see it.
[[noreturn]] void rethrow_as_error();

// Every entry into the library goes through this.
decltype(auto) translating(const auto& call) {
  try {
    return call();
  } catch (...) {
    rethrow_as_error();
  }
}

// What the caller's code throws then passes through the engine unchanged.
void call_shielded(const std::function<void()>& call);
TextSink shielded(TextSink sink);

template <typename T>
using Choice = std::pair<std::string_view, T>;

std::vector<std::string> names_of(const auto& choices) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.emplace_back(choice.first);
  return names;
}

[[noreturn]] void refuse_choice(std::string_view word, std::span<const std::string> names);

auto choose(const auto& choices, std::string_view word) {
  for (const auto& [name, value] : choices) {
    if (name == word) return value;
  }
  refuse_choice(word, names_of(choices));
}

}  // namespace sqlc::api
