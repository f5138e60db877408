#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "runtime/expression/call.h"
#include "runtime/scan/key_filter.h"
#include "runtime/storage/scan_predicate.h"
#include "runtime/storage/table.h"

// A compiled query without its machine code: the states that it keeps, and the steps that fill and
// read them. Code holds no addresses; it reaches everything through the views of its states.
namespace sqlc {

enum class StateId : uint32_t {};
enum class FunctionId : uint32_t {};

// The Worker itself.
struct WorkerSpec {};

// An array that holds no pointers, such as a column or a string heap.
struct SharedBytes {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
};

// An error that generated code may find.
struct PossibleError {
  Span span;
  std::string message;
};

// Data that code only reads. It sees values as an array of Scalars.
struct ConstantSpec {
  std::variant<SharedBytes, std::vector<Value>, std::shared_ptr<const InList>, PossibleError> data;
};

// The Scalar that a parameter is in this run.
struct ParameterSpec {
  ExprPtr parameter;
};

// Bytes that start as zeros, for each worker or for all.
struct ScratchSpec {
  size_t bytes;
  bool shared = false;
};

// Counts for the profile: the rows of a plan node, or the bytes of text that it sends.
struct CounterSpec {
  uint32_t node;
  bool counts_bytes = false;
};

struct CallSpec {
  CallSite site;
  std::variant<ScalarBody, BatchBody, const AggregateBody*> body;
};

// A source of the row numbers from 0.
struct SeriesSpec {
  uint64_t count;
};

struct ScanSpec {
  struct RuntimeFilter {
    StateId source;
    size_t index;  // Among the source's filters.
    size_t column;
    bool mandatory;
  };
  // The first key of a top-N that the rows go to.
  struct TopKey {
    StateId sort;
    size_t column;
    bool descending;
    bool nulls_first;
    bool is_only_key;  // So a row that ties with the last of the top rows is no better.
  };

  std::shared_ptr<const Table> table;
  std::shared_ptr<const Claims> claims;  // If set, the table is read through them.
  std::vector<size_t> columns;
  std::vector<ScanPredicate> predicates;
  std::vector<RuntimeFilter> filters;
  std::vector<size_t> prefetched;  // Columns to prefetch for the rows of a sparse selection.
  std::vector<size_t> on_demand;   // Streamed columns that code asks a LateDecoder for.
  std::optional<size_t> whole_runs_of;
  std::optional<TopKey> top_key;
  bool masks = false;  // A morsel that keeps many rows may have a mask in place of a selection.
  Span span;

  bool selects() const {
    return !predicates.empty() || !filters.empty() || top_key || !on_demand.empty();
  }
};

// Rows between pipelines: an exchange, a shared CTE, or a round of a recursion.
struct RowStoreSpec {
  uint32_t row_bytes;
  uint32_t partitions = 1;
  bool owned_partitions = false;  // One worker reads all of a partition.
  std::optional<uint32_t> exchange_node;
};

// Each row starts with its key word.
struct JoinTableSpec {
  struct KeyField {
    uint32_t offset;
    uint32_t width;
    KeyMatch match = KeyMatch::kEqual;
  };

  uint32_t row_bytes = 8;
  bool keyed = true;
  bool may_rank = false;
  bool unique = false;
  std::vector<KeyField> filters;
  double probe_rows = 0;  // Estimated, before any filter.
  // Each row starts with a RangeHead, and the rows of each bucket are put in its order.
  bool sorted = false;
  bool partitioned = false;                    // It is probed one range of hashes after another.
  std::optional<uint32_t> partitionable_node;  // The join, if another program could partition it.
};

// A bit for each integer from `min`.
struct KeyBitmapSpec {
  int64_t min;
  uint64_t bits;
};

// Aggregation states in an array for each worker.
struct GroupArraySpec {
  uint64_t slots;
  uint32_t slot_bytes;
};

// Aggregation states in a hash table for each worker. Each row starts with its key word.
struct GroupTableSpec {
  uint32_t row_bytes;
  uint32_t partition_bits;
  // A partial table is partitioned, and may hold several rows for one group.
  bool partial;
};

// A source of finished groups: `merge` adds a partition's rows from `partial` to `merged`.
struct GroupMergeSpec {
  StateId partial;
  StateId merged;
  FunctionId merge;
  uint32_t exchange_node;
};

// Rows compare part by part: as an unsigned 64-bit word, or as a Text. The first is a word at 0.
struct SortPart {
  enum class Kind : uint8_t { kWord, kText, kTextDescending };
  uint32_t offset;
  Kind kind = Kind::kWord;
};

struct SortSpec {
  uint32_t row_bytes;
  std::vector<SortPart> parts;
  std::vector<uint32_t> text_offsets;  // Of every Text in a row.
  std::optional<uint64_t> top;
  ExprPtr top_parameter;  // If set, it says how many rows `top` is.
  // Code partitions the rows itself if there are several. Otherwise the sorter cuts them into key
  // ranges: this many, or as many as suit it.
  uint32_t partitions = 1;
  std::optional<uint32_t> ranges;
  bool whole_partitions = false;  // Each is read as one morsel.
  bool viewed = false;            // Code reads the sorted rows by their numbers.
  std::optional<uint32_t> exchange_node;
  std::optional<uint32_t> top_key_offset;  // Of a TopKey in each row, if a scan wants to know it.
};

// The query's output. Each worker fills arrays of `capacity` rows in one block of memory.
struct ResultSpec {
  struct Column {
    size_t values;                // Offsets into the block.
    std::optional<size_t> valid;  // A byte for each row.
  };

  std::vector<Column> columns;
  size_t capacity;  // A multiple of 64.
  size_t bytes;
};

using StateSpec =
    std::variant<WorkerSpec, ConstantSpec, ScratchSpec, CounterSpec, CallSpec, SeriesSpec, ScanSpec,
                 RowStoreSpec, JoinTableSpec, KeyBitmapSpec, GroupArraySpec, GroupTableSpec,
                 GroupMergeSpec, SortSpec, ResultSpec, ParameterSpec>;

// Calls the function for each morsel of the source.
struct RunPipeline {
  enum class Schedule : uint8_t {
    kParallel,
    kFirstTaskAlone,  // So that a LIMIT takes the input's first rows if those are enough.
    kInOrder,
  };

  StateId source;
  FunctionId function;
  Schedule schedule = Schedule::kParallel;
};

// Makes a filled state readable.
struct FinishState {
  StateId state;
};

// Goes back to an earlier step if the row store has rows.
struct RepeatWhileRows {
  StateId rows;
  size_t first_step;
  Span span;
};

struct Program {
  struct State {
    StateSpec spec;
    std::vector<StateId> needs;  // States that must exist whenever this one is used.
  };
  struct Function {
    std::vector<StateId> states;  // In the order of the views that it gets.
  };
  struct Step {
    std::variant<RunPipeline, FinishState, RepeatWhileRows> action;
    uint32_t node;  // The plan node that its time is charged to.
  };

  std::vector<State> states;
  std::vector<Function> functions;
  std::vector<Step> steps;
  uint32_t node_count = 0;
};

}  // namespace sqlc
