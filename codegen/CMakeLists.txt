find_package(LLVM 22.1 REQUIRED CONFIG)
# Linked statically, which starts faster than the shared library.
llvm_map_components_to_libnames(llvm_libraries BitReader BitWriter Linker OrcDebugging OrcJIT Passes nativecodegen)

sqlc_layer(codegen
  PRECOMPILE <codegen/operators/produce.h> <codegen/rows/row_layout.h>
  LINK sqlc_optimizer
)
target_link_libraries(sqlc_codegen PRIVATE ${llvm_libraries})
target_link_options(sqlc_codegen INTERFACE -Wl,--gc-sections)
target_compile_definitions(sqlc_codegen PRIVATE SQLC_VERSION="${PROJECT_VERSION}")
