cmake_minimum_required(VERSION 3.25)
project(ibx VERSION 0.3.0 DESCRIPTION "InfiniBand fabric tools in one static binary" LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(IBX_APPLETS all CACHE STRING "Applets to build in: 'all', or a list such as 'discover;perfquery'")
option(IBX_SIM "Build in the embedded fabric (--via sim)" ON)
option(IBX_VERBS "Link libibverbs, for acmd's multicast protocol and port events" ON)
option(CMAKE_UNITY_BUILD "Compile each folder as one unit, in a fraction of the time" ON)
option(IBX_TESTS "Build the tests" OFF)
option(IBX_WERROR "Treat compiler and linker warnings as errors" OFF)
option(IBX_SANITIZE "Build with ASan and UBSan; the binary is then not static" OFF)
option(IBX_FUZZ "Build the libFuzzer targets (needs clang and IBX_SANITIZE)" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The binary goes into an initramfs, and its time is spent in system calls.
set(CMAKE_CXX_FLAGS_RELEASE "-Os -DNDEBUG")
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
# arm64 would fuse a multiplication with an addition, and so round otherwise than x86-64.
add_compile_options(-ffp-contract=off)
# At -Os, gcc for x86-64 copies memory with "rep movs", which for a short string is many times slower than memcpy.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-mstringop-strategy=libcall)
endif()
# At -Os, gcc 12 takes the payload of an empty std::optional for an uninitialised read.
add_compile_options($<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:-Wno-maybe-uninitialized>)
if(IBX_WERROR)
  add_compile_options(-Werror)
  add_link_options(-Wl,--fatal-warnings)
endif()
if(IBX_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
if(IBX_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(Boost 1.81 CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(fmt 9 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(tl-expected CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
# Debian's Asio has neither a CMake nor a pkg-config file.
find_path(IBX_ASIO_HEADERS asio.hpp REQUIRED)

# Links ibx_lib with the archives that pkg-config names for a static link with `module`.
function(ibx_link_archives module)
  pkg_check_modules(IBX_${module} REQUIRED ${module})
  set(names ${IBX_${module}_STATIC_LIBRARIES})
  # rdma-core's file misnames its library.
  list(TRANSFORM names REPLACE "^umad$" ibumad)
  # The compiler brings the first, and lib/acm/verbs/without_ethernet.c stands in for the second.
  list(REMOVE_ITEM names pthread nl-route-3)
  foreach(name IN LISTS names)
    find_library(IBX_${name}_ARCHIVE lib${name}.a HINTS ${IBX_${module}_STATIC_LIBRARY_DIRS} REQUIRED)
    target_link_libraries(ibx_lib PUBLIC ${IBX_${name}_ARCHIVE})
  endforeach()
  target_include_directories(ibx_lib SYSTEM PUBLIC ${IBX_${module}_INCLUDE_DIRS})
endfunction()

# A unity build takes each folder as one unit.
function(ibx_group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP "${group}_")
  endforeach()
endfunction()

# The library that all applets share. The linker takes from it only what the chosen applets use.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} lib/*.cpp)
if(NOT IBX_SIM)
  list(FILTER library_sources EXCLUDE REGEX "^lib/sim/")
endif()
if(IBX_VERBS)
  list(REMOVE_ITEM library_sources lib/acm/no_verbs.cpp)
else()
  list(REMOVE_ITEM library_sources lib/acm/verbs/adapter_port.cpp lib/acm/verbs/queue_pair.cpp)
endif()
# The HTML, CSS and script of `ibx report`, as strings.
set(page_assets "")
foreach(kind html css js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS lib/page/assets/page.${kind})
  file(READ lib/page/assets/page.${kind} text)
  string(APPEND page_assets "const std::string_view ibx::page::assets::${kind} = R\"asset(${text})asset\";\n")
endforeach()
file(CONFIGURE OUTPUT generated/page_assets.cpp CONTENT "#include \"page/assets.h\"\n@page_assets@" @ONLY)
add_library(ibx_lib STATIC ${library_sources} ${PROJECT_BINARY_DIR}/generated/page_assets.cpp)
ibx_group_by_folder(ibx_lib)
target_include_directories(ibx_lib PUBLIC lib ${PROJECT_SOURCE_DIR})
target_compile_definitions(ibx_lib PUBLIC IBX_SIM=$<BOOL:${IBX_SIM}> IBX_VERSION="${PROJECT_VERSION}"
                                          ASIO_STANDALONE ASIO_DISABLE_THREADS)
# fmt's headers without its library; see lib/fmt/instances.cpp.
target_include_directories(ibx_lib SYSTEM PUBLIC ${IBX_ASIO_HEADERS}
                                                 $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(ibx_lib PUBLIC Boost::headers CLI11::CLI11 nlohmann_json::nlohmann_json tl::expected)
foreach(module libibumad minizip pugixml zlib)
  ibx_link_archives(${module})
endforeach()

if(IBX_VERBS)
  ibx_link_archives(libibverbs)
  add_library(ibx_without_ethernet STATIC lib/acm/verbs/without_ethernet.c)
  set_target_properties(ibx_without_ethernet PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF)
  target_link_libraries(ibx_lib PUBLIC ibx_without_ethernet)
endif()

# An applet is applets/NAME.cpp, with any further files in applets/NAME/.
file(GLOB applet_names CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/applets applets/*.cpp)
list(TRANSFORM applet_names REPLACE "[.]cpp$" "")
if(NOT IBX_APPLETS STREQUAL all)
  foreach(name IN LISTS IBX_APPLETS)
    if(NOT name IN_LIST applet_names)
      message(FATAL_ERROR "IBX_APPLETS: there is no applet '${name}'; there are: ${applet_names}")
    endif()
  endforeach()
  set(applet_names ${IBX_APPLETS})
endif()
file(GLOB_RECURSE applet_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} applets/common/*.cpp)
set(applet_list "#define IBX_FOR_EACH_APPLET(X)")
foreach(name IN LISTS applet_names)
  file(GLOB more CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} applets/${name}/*.cpp)
  list(APPEND applet_sources applets/${name}.cpp ${more})
  string(APPEND applet_list " X(${name})")
endforeach()
file(CONFIGURE OUTPUT generated/applet_list.h CONTENT "#pragma once\n${applet_list}\n")
add_library(ibx_applets STATIC ${applet_sources})
ibx_group_by_folder(ibx_applets)
target_include_directories(ibx_applets PUBLIC ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(ibx_applets PUBLIC ibx_lib)

# Only in debug builds, so that the release build still notices a missing #include.
if(CMAKE_BUILD_TYPE STREQUAL Debug)
  set(common_headers <algorithm> <chrono> <deque> <functional> <map> <memory> <optional> <set> <span> <string>
                     <unordered_map> <unordered_set> <variant> <vector> <fmt/format.h> <tl/expected.hpp>)
  target_precompile_headers(ibx_lib PRIVATE ${common_headers})
  target_precompile_headers(ibx_applets REUSE_FROM ibx_lib)
endif()

# -Os halves the speed of what runs for every field, every MAD or request, or every switch and LID.
set(hot_sources
    lib/fmt/instances.cpp lib/base/output.cpp lib/base/json_writer.cpp lib/base/text.cpp
    lib/wire/field.cpp lib/wire/field_text.cpp
    applets/saquery/dump.cpp applets/saquery/record_text.cpp
    lib/base/event_loop.cpp lib/mad/batch.cpp lib/mad/engine.cpp lib/mad/send_queue.cpp lib/port/umad_file.cpp
    lib/base/asio_loop.cpp lib/acm/service/server.cpp lib/acm/service/service.cpp lib/wire/acm.cpp
    lib/history/fields.cpp
    lib/routing/crossing.cpp lib/routing/mesh.cpp lib/routing/unicast_survey.cpp lib/sim/balanced_tables.cpp)
set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

add_executable(ibx main.cpp)
target_link_libraries(ibx PRIVATE ibx_applets)
target_link_options(ibx PRIVATE -Wl,--gc-sections $<$<NOT:$<BOOL:${IBX_SANITIZE}>>:-static>)
# See lib/acm/verbs/without_ethernet.c. A call to one of these aborts, so ibx itself must make none.
if(IBX_VERBS AND NOT IBX_SANITIZE)
  target_link_options(ibx PRIVATE LINKER:--wrap=getaddrinfo,--wrap=getprotobyname,--wrap=getprotobynumber)
endif()

# `ibx install` copies the running file, so that file is stripped. gdb and perf find its symbols in ibx.debug.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  add_custom_command(TARGET ibx POST_BUILD BYPRODUCTS ibx.debug
                     COMMAND ${CMAKE_OBJCOPY} --only-keep-debug ibx ibx.debug
                     COMMAND ${CMAKE_OBJCOPY} --strip-all --add-gnu-debuglink=ibx.debug ibx)
endif()

if(EXISTS ${PROJECT_SOURCE_DIR}/packaging/CMakeLists.txt)
  add_subdirectory(packaging)
endif()
if(IBX_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
