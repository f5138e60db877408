#include "tools/inspector/page.h"

#include <absl/strings/str_replace.h>

namespace sqlc::inspector {
namespace {

#pragma clang diagnostic ignored "-Wc23-extensions"

// clang-format off
constexpr char kMarkup[] = {
#embed "page/page.html"
, 0};

constexpr char kStyle[] = {
#embed "page/theme.css" suffix(,)
#embed "page/layout.css" suffix(,)
#embed "page/plan.css" suffix(,)
#embed "page/code.css" suffix(,)
#embed "page/findings.css" suffix(,)
0};

// They share one scope, in this order.
constexpr char kScript[] = {
#embed "page/elements.js" suffix(,)
#embed "page/formats.js" suffix(,)
#embed "page/report.js" suffix(,)
#embed "page/selection.js" suffix(,)
#embed "page/syntax.js" suffix(,)
#embed "page/sql.js" suffix(,)
#embed "page/plan_layout.js" suffix(,)
#embed "page/plan_map.js" suffix(,)
#embed "page/plan.js" suffix(,)
#embed "page/pipelines.js" suffix(,)
#embed "page/code.js" suffix(,)
#embed "page/findings.js" suffix(,)
#embed "page/timeline.js" suffix(,)
#embed "page/main.js" suffix(,)
0};
// clang-format on

}  // namespace

std::string page(const InspectedRun& run) {
  // Without a '<', nothing in the JSON can end the element that holds it.
  return absl::StrReplaceAll(
      kMarkup, {{"/*STYLE*/", kStyle},
                {"/*SCRIPT*/", kScript},
                {"/*REPORT*/", absl::StrReplaceAll(report(run), {{"<", "\\u003c"}})}});
}

}  // namespace sqlc::inspector
