#include "sqlc/files.h"

#include <absl/cleanup/cleanup.h>

#include "runtime/base/diagnostic.h"
#include "runtime/io/staging.h"
#include "tools/api/connection_state.h"
#include "tools/api/conversions.h"
#include "tools/formats/file_output.h"

namespace sqlc::inline v1 {

struct Draft::State {
  std::optional<FileOutput> output;
};

void Draft::commit() {
  api::translating([&] {
    if (!state_->output)
      throw Diagnostic(ErrorKind::kIo, {}, "the draft has been committed already");
    const absl::Cleanup once = [&] { state_->output.reset(); };
    state_->output->commit();
  });
}

Draft Connection::write(const Sql& sql, const std::string& path, const std::string& format,
                        const Parameters& parameters) {
  const auto draft = std::make_shared<Draft::State>();
  state_->run([&] {
    Session& session = state_->session;
    const api::Statements statements = api::split(sql);
    if (statements.size() != 1 || !Session::has_result(statements.front())) {
      throw Diagnostic(ErrorKind::kIo, {}, "writing to '{}' takes one statement that has a result",
                       path);
    }
    FileOutput& output = draft->output.emplace(
        Destination::of(path, format.empty() ? FileOptions() : FileOptions{{"format", format}}),
        session.settings().memory_limit);
    session.set_parameters(api::given_for(statements, parameters));
    session.execute(statements.front(), std::bind_front(&FileOutput::open, &output));
  });
  return Draft(draft);
}

std::optional<std::string> format_of_path(const std::string& path) {
  return api::translating([&] {
    return format_of_file(path).transform(
        [](OutputFormat format) { return std::string(name_of(format)); });
  });
}

void replace_file(const std::string& path, std::string_view text) {
  api::translating([&] {
    StagedFile file(path);
    file.write(text);
    file.commit();
  });
}

bool has_unfinished_files() noexcept { return ScratchPath::any(); }

}  // namespace sqlc::inline v1
