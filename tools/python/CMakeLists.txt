find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY
)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(sqlc_python NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_include_directories(sqlc_python PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(sqlc_python PRIVATE sqlc::sqlc)

# With build/python on its path, Python imports the package from the sources, laid out as in a wheel.
set(package ${PROJECT_BINARY_DIR}/python/sqlc)
set_target_properties(sqlc_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH "$ORIGIN/lib" BUILD_WITH_INSTALL_RPATH ON
)
file(MAKE_DIRECTORY ${package})
file(GLOB parts CONFIGURE_DEPENDS sqlc/*)
list(FILTER parts EXCLUDE REGEX "__pycache__$")
foreach(part IN LISTS parts ITEMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  cmake_path(GET part FILENAME name)
  cmake_path(RELATIVE_PATH part BASE_DIRECTORY ${package})
  file(CREATE_LINK ${part} ${package}/${name} SYMBOLIC)
endforeach()

# Python runs this as it starts: from build/python as sitecustomize.py, and from a wheel as a .pth file.
set(startup ${PROJECT_BINARY_DIR}/python/sitecustomize.py)
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so.6
  OUTPUT_VARIABLE libstdcxx OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY
)
file(REAL_PATH ${libstdcxx} libstdcxx)
configure_file(load_libstdcxx.py.in ${startup} @ONLY)

# A wheel's package is the prefix of all that is installed.
if(SKBUILD)
  install(TARGETS sqlc_python LIBRARY DESTINATION .)
  install(FILES ${startup} DESTINATION ${SKBUILD_PLATLIB_DIR} RENAME sqlc.pth)
endif()
