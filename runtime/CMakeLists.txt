find_package(Threads REQUIRED)
find_package(absl REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(PCRE2 CONFIG REQUIRED COMPONENTS 8BIT)
find_package(re2 REQUIRED)
find_package(simdutf REQUIRED)
find_package(utf8proc REQUIRED)

sqlc_layer(runtime EXCLUDE "^io/arrow/" LINK
  Threads::Threads
  absl::flat_hash_map
  absl::flat_hash_set
  absl::strings
  absl::time
  FastFloat::fast_float
  fmt::fmt
  hwy::hwy
  hwy::hwy_contrib
  PCRE2::8BIT
  re2::re2
  simdutf::simdutf
  utf8proc::utf8proc
)

set_source_files_properties(base/installation.cpp PROPERTIES
  COMPILE_DEFINITIONS SQLC_VERSION="${PROJECT_VERSION}"
)

# ASan's dynamic frames align the stack to 32 bytes, and AVX-512 arguments on it need 64.
if(SQLC_ASAN)
  set_source_files_properties(io/snappy_batches.cpp scan/kernels.cpp scan/lane_totals.cpp PROPERTIES
    COMPILE_OPTIONS "-mllvm;-asan-stack-dynamic-alloca=0"
  )
endif()

# The file readers, which runtime/io/files.cpp loads from lib/ when a statement first needs them.
find_package(Arrow REQUIRED GLOBAL)
find_package(Iconv REQUIRED)
find_package(Parquet REQUIRED GLOBAL)

file(GLOB arrow_sources CONFIGURE_DEPENDS io/arrow/*.cpp)
add_library(sqlc_arrow MODULE ${arrow_sources})
target_link_libraries(sqlc_arrow PRIVATE sqlc_runtime Iconv::Iconv Parquet::parquet_shared)
target_link_options(sqlc_arrow PRIVATE "LINKER:-rpath,$ORIGIN")  # For a copy in a bundle.
target_precompile_headers(sqlc_arrow PRIVATE ${sqlc_common_headers} <arrow/io/api.h>)
