#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "tools/command/editor/line_editor.h"

namespace sqlc {

// Whether the descriptor is a terminal that knows escape sequences.
bool is_capable_terminal(int descriptor);
bool takes_colour(int descriptor);
// 0 unless standard output is a terminal.
size_t terminal_width();

// With escapes for whatever would steer a terminal, other than tabs and line breaks.
std::string printable(std::string_view text);

// libedit's editor if the terminal can show it, or else one that only prompts.
std::unique_ptr<LineEditor> open_editor(Completer complete);
// Undoes what the editor has set. A signal handler may call this.
void restore_terminal() noexcept;

}  // namespace sqlc
