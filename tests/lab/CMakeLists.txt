# The lab's programs (docs/dev/lab.md). They use nothing from lib/, and are optimised and unsanitised in every build,
# because their cost is the floor under each benchmark figure.
foreach(property COMPILE_OPTIONS LINK_OPTIONS)
  get_directory_property(options ${property})
  list(FILTER options EXCLUDE REGEX sanitize)
  set_directory_properties(PROPERTIES ${property} "${options}")
endforeach()
add_compile_options(-O2)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF)

file(GLOB umadd_sources CONFIGURE_DEPENDS umadd/*.cpp)
add_executable(umadd ${umadd_sources})
set_target_properties(umadd PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(umadd PRIVATE fmt::fmt)

add_executable(acm-load acm_load.cpp)
target_link_libraries(acm-load PRIVATE fmt::fmt)
# acm.h declares its messages with arrays of length zero.
target_compile_options(acm-load PRIVATE -Wno-array-bounds)

add_library(verbs-shim MODULE verbs_shim.cpp)
set_target_properties(verbs-shim PROPERTIES PREFIX "")
target_link_libraries(verbs-shim PRIVATE ibumad)

add_custom_target(lab DEPENDS umadd acm-load verbs-shim)
