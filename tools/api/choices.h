#pragma once

#include <array>

#include "tools/aot/artifact.h"
#include "tools/api/errors.h"
#include "tools/formats/formats.h"
#include "tools/library/session.h"
#include "tools/tuner/request.h"

// The options that the API takes by name.
namespace sqlc::api {

inline constexpr auto kStyles = std::to_array<Choice<ExplainStyle>>({
    {"tree", ExplainStyle::kTree},
    {"shape", ExplainStyle::kShape},
    {"spark", ExplainStyle::kSpark},
    {"json", ExplainStyle::kJson},
    {"dot", ExplainStyle::kDot},
});

inline constexpr auto kStages = std::to_array<Choice<QueryView>>({
    {"ast", PlanStage::kSyntax},
    {"logical", PlanStage::kLogical},
    {"physical", PlanStage::kPhysical},
    {"pipelines", CodeForm::kPipelines},
    {"llvm", CodeForm::kLlvm},
    {"llvm-opt", CodeForm::kOptimizedLlvm},
    {"asm", CodeForm::kAssembly},
});

inline constexpr auto kBuildKinds = std::to_array<Choice<Artifact::Kind>>({
    {"obj", Artifact::Kind::kObject},
    {"shared", Artifact::Kind::kLibrary},
    {"exe", Artifact::Kind::kProgram},
});

inline constexpr auto kEngines = std::to_array<Choice<TuneTarget>>({
    {"sqlc", TuneTarget::kSqlc},
    {"doris", TuneTarget::kDoris},
    {"spark", TuneTarget::kSpark},
    {"hive", TuneTarget::kHive},
});

}  // namespace sqlc::api
