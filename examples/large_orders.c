/* Calls a query that was compiled ahead of time, on rows that are in this program's memory.
 *
 *   sqlc compile --emit shared -o liblarge_orders.so examples/large_orders.sql
 *   cc -I. examples/large_orders.c -L. -llarge_orders -Wl,-rpath,'$ORIGIN' \
 *      -Wl,--allow-shlib-undefined -o large_orders
 *   ./large_orders 100
 *
 * An Arrow library would make the input stream in one call. It is spelled out here to need none.
 */
#include "large_orders.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { kRows = 6, kColumns = 2 };

static const char* const kNames[kColumns] = {"customer", "amount"};
static const int64_t kValues[kColumns][kRows] = {
    {7, 3, 7, 9, 3, 7},
    {120, 80, 45, 300, 150, 210},
};

/* Everything is static, so there is nothing to free. */
static void release_schema(struct ArrowSchema* schema) { schema->release = NULL; }
static void release_array(struct ArrowArray* array) { array->release = NULL; }
static void release_stream(struct ArrowArrayStream* stream) { stream->release = NULL; }

static int get_schema(struct ArrowArrayStream* stream, struct ArrowSchema* out) {
  static struct ArrowSchema fields[kColumns];
  static struct ArrowSchema* children[kColumns];
  (void)stream;
  for (int i = 0; i < kColumns; ++i) {
    fields[i] = (struct ArrowSchema){.format = "l", .name = kNames[i], .release = release_schema};
    children[i] = &fields[i];
  }
  *out = (struct ArrowSchema){
      .format = "+s", .n_children = kColumns, .children = children, .release = release_schema};
  return 0;
}

/* Gives one batch, and then a released array, which marks the end. */
static int get_next(struct ArrowArrayStream* stream, struct ArrowArray* out) {
  static const void* no_nulls[1];
  static const void* buffers[kColumns][2];
  static struct ArrowArray columns[kColumns];
  static struct ArrowArray* children[kColumns];
  int* batches_left = stream->private_data;
  out->release = NULL;
  if (*batches_left == 0) return 0;
  --*batches_left;
  for (int i = 0; i < kColumns; ++i) {
    buffers[i][1] = kValues[i];
    columns[i] = (struct ArrowArray){
        .length = kRows, .n_buffers = 2, .buffers = buffers[i], .release = release_array};
    children[i] = &columns[i];
  }
  *out = (struct ArrowArray){.length = kRows,
                             .n_buffers = 1,
                             .buffers = no_nulls,
                             .n_children = kColumns,
                             .children = children,
                             .release = release_array};
  return 0;
}

static const char* get_last_error(struct ArrowArrayStream* stream) {
  (void)stream;
  return NULL;
}

static int64_t bigint_at(const struct ArrowArray* column, int64_t row) {
  return ((const int64_t*)column->buffers[1])[column->offset + row];
}

static int print_rows(struct ArrowArrayStream* result) {
  struct ArrowArray batch;
  int failure;
  while ((failure = result->get_next(result, &batch)) == 0 && batch.release != NULL) {
    for (int64_t row = batch.offset; row < batch.offset + batch.length; ++row) {
      printf("customer %" PRId64 ": %" PRId64 " up to %" PRId64 "\n",
             bigint_at(batch.children[0], row), bigint_at(batch.children[1], row),
             bigint_at(batch.children[2], row));
    }
    batch.release(&batch);
  }
  if (failure != 0) fprintf(stderr, "%s\n", result->get_last_error(result));
  return failure;
}

int main(int argc, char** argv) {
  int batches_left = 1;
  struct ArrowArrayStream orders = {get_schema, get_next, get_last_error, release_stream,
                                    &batches_left};
  const struct SqlcTable table = {"orders", &orders};
  const struct SqlcValue least = {"least", argc > 1 ? argv[1] : "0"};
  const struct SqlcCall call = {
      .tables = &table, .table_count = 1, .parameters = &least, .parameter_count = 1};

  struct ArrowArrayStream result;
  char* error = NULL;
  if (large_orders_run(&call, &result, &error) != 0) {
    fprintf(stderr, "%s\n", error);
    free(error);
    return EXIT_FAILURE;
  }
  const int failure = print_rows(&result);
  result.release(&result);
  return failure != 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
