#pragma once

#include <vector>

#include "frontend/syntax/hint.h"
#include "frontend/syntax/text_edits.h"

namespace sqlc {

// Appends the hints in `content`, which is what a hint comment or a pair of brackets encloses. Any
// text is accepted.
void cut_hints(Span content, WrittenHint::Place place, std::vector<WrittenHint>& hints);

// Or its brackets. The space before it goes too if one follows, and its line if it has its own.
void erase_comment_of(const WrittenHint& hint, syntax::TextEdits& edits);

}  // namespace sqlc
