#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frontend/syntax/hint.h"
#include "optimizer/hints/hint_log.h"

namespace sqlc::hints {

// Refers to one entry of the log, or to one word of a leading hint's entry.
struct Ticket {
  size_t hint = 0;  // Into Query::hints.
  size_t part = 0;  // Which of its targets or assignments.
  std::optional<size_t> word;
};

// The hint log while a statement is planned. An entry is Used if it was honoured and never refused,
// so a hint in a view has one verdict for all the view's uses.
class Verdicts {
 public:
  struct Word {
    size_t offset;  // In the entry's text, where a space follows it.
    size_t size;
    std::string refusal;
  };

  explicit Verdicts(std::span<const WrittenHint> hints);

  // Adds the next entry of a hint.
  Ticket open(size_t hint, std::string text, std::vector<Word> words = {});

  void honour(Ticket ticket);
  void refuse(Ticket ticket, std::string reason);
  void reject(Ticket ticket, std::string syntax_error);
  // Gives the reason that applies if the entry ends up neither honoured nor refused.
  void doubt(Ticket ticket, std::string reason);

  bool is_open(Ticket ticket) const;
  HintLog log() const;

 private:
  struct Entry {
    std::string text;
    std::vector<Word> words;
    bool honoured = false;
    std::optional<HintStatus> failure;
    std::string reason = "its query block is not part of the plan";

    bool is_used() const { return honoured && !failure; }
  };
  struct Hint {
    Span span;
    std::vector<Entry> entries;
  };

  Entry& entry(Ticket ticket) { return hints_[ticket.hint].entries[ticket.part]; }
  void fail(Ticket ticket, HintStatus status, std::string reason);

  std::vector<Hint> hints_;
};

}  // namespace sqlc::hints
