# Run with `cmake -P`. Fails if a folder includes one above it, or if a library is included outside
# the folder that is its home, or if a user of the public API reaches behind it.
cmake_minimum_required(VERSION 3.29)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)

set(layers runtime frontend optimizer codegen tools)

# The folders of each layer, from the bottom up. A dot is the layer's own files, and a folder within
# one of these is a part of it.
set(runtime_folders
  types base scheduler memory expression storage scan functions database io interchange execution
  compiled
)
set(frontend_folders syntax parser logical binder)
set(optimizer_folders
  analysis estimates hints facts rewrites summaries joins physical explain . distributed advice
)
set(codegen_folders ir llvm objects pipelines values rows operators inspection .)
set(tools_folders include formats inspector library tuner aot distributed api command python)

foreach(layer IN LISTS layers)
  list(TRANSFORM ${layer}_folders PREPEND ${layer}/)
  list(APPEND folders ${${layer}_folders})
endforeach()

# The place of a file's folder in that order, or -1.
function(height_of path result)
  string(REGEX REPLACE "/[^/]*$" "/." path ${path})
  string(REGEX MATCH "^[^/]*/[^/]*" folder ${path})
  list(FIND folders "${folder}" height)
  set(${result} ${height} PARENT_SCOPE)
endfunction()

# Pairs of patterns: a library's headers, and the files that may include them.
set(homes
  "^llvm" "^codegen/llvm/"
  "antlr" "^frontend/parser/"
  "^(arrow|parquet)/" "^runtime/io/arrow/"
  "^CLI/" "^tools/command/"
  "^nanobind/" "^tools/python/"
  "^sqlc/" "^tools/(api|command|include|python)/"
)

function(check_include file own_height header)
  height_of(${header} height)
  if(height GREATER own_height OR header MATCHES "^(tests|bench|\\.\\.)/")
    message(SEND_ERROR "${file} includes ${header}, which is not in its folder or below it")
  endif()
  if(file MATCHES "^(tools/(command|python))/")
    set(own_folder ${CMAKE_MATCH_1})
    list(JOIN layers "|" engine)
    if(header MATCHES "^(${engine})/" AND NOT header MATCHES "^${own_folder}/")
      message(SEND_ERROR "${file} includes ${header}, and may use only the public API")
    endif()
  endif()
  if(file MATCHES "^tools/include/" AND NOT header MATCHES "^sqlc/|^[a-z_]+$")
    message(SEND_ERROR "${file} is public, and includes ${header}, which is not standard")
  endif()
  while(homes)
    list(POP_FRONT homes headers home)
    if(header MATCHES ${headers} AND NOT file MATCHES ${home})
      message(SEND_ERROR "${file} includes ${header}, which is only for ${home}")
    endif()
  endwhile()
endfunction()

foreach(layer IN LISTS layers)
  file(GLOB_RECURSE files RELATIVE ${root} ${root}/${layer}/*.cpp ${root}/${layer}/*.h)
  foreach(file IN LISTS files)
    height_of(${file} own_height)
    if(own_height EQUAL -1)
      message(FATAL_ERROR "${file} is in a folder that ${CMAKE_CURRENT_LIST_FILE} does not list")
    endif()
    file(STRINGS ${root}/${file} includes REGEX "^#include ")
    list(TRANSFORM includes REPLACE "^#include .([^\">]*).*" "\\1")
    foreach(header IN LISTS includes)
      check_include(${file} ${own_height} ${header})
    endforeach()
  endforeach()
endforeach()
