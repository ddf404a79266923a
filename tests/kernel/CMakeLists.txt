# The virtual machine's adapter and its cable (docs/dev/kernel.md).
find_package(Threads REQUIRED)

file(GLOB cable_sources CONFIGURE_DEPENDS cable/*.cpp)
add_executable(vhca-cable ${cable_sources} ../lab/umadd/ibsim_client.cpp)
set_target_properties(vhca-cable PROPERTIES UNITY_BUILD ON INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF)
target_include_directories(vhca-cable PRIVATE ../lab .)
target_compile_options(vhca-cable PRIVATE -O2)
target_link_libraries(vhca-cable PRIVATE fmt::fmt Threads::Threads)

# Against the headers of the kernel that boots, which tests/packaging/fetch-boot-files unpacks beside it.
# Kbuild writes into the folder of its sources, so it is given a copy.
set(headers ${CMAKE_BINARY_DIR}/boot/headers/build)
set(module_folder ${CMAKE_CURRENT_BINARY_DIR}/vhca)
file(GLOB module_sources CONFIGURE_DEPENDS vhca/*.[ch] vhca/Kbuild)
add_custom_command(
  OUTPUT ${module_folder}/vhca.ko
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/vhca ${module_folder}
  COMMAND make --silent -C ${headers} M=${module_folder} CONFIG_DEBUG_INFO_BTF_MODULES= modules
  DEPENDS ${module_sources} ${headers}/Module.symvers
  VERBATIM)

add_custom_target(kernel DEPENDS vhca-cable ${module_folder}/vhca.ko)
