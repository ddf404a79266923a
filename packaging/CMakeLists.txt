# What `cmake --install` and CPack ship. No file has a name that infiniband-diags or ibacm uses.
include(GNUInstallDirs)

install(TARGETS ibx)
install(FILES ../README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(DIRECTORY ../docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

install(PROGRAMS compare-with-stock DESTINATION share/ibx)

if(acmd IN_LIST applet_names)
  install(FILES systemd/ibx-acmd.service systemd/ibx-acmd.socket DESTINATION lib/systemd/system)
endif()
if(exporter IN_LIST applet_names)
  install(FILES systemd/ibx-exporter.service DESTINATION lib/systemd/system)
  install(FILES prometheus/ibx.rules.yml grafana/ibx.dashboard.json DESTINATION share/ibx)
endif()
if(host IN_LIST applet_names)
  install(PROGRAMS host/slurm-health-check host/slurm-prolog DESTINATION share/ibx/host)
  install(FILES host/nhc.conf host/node-problem-detector.json DESTINATION share/ibx/host)
endif()

# The three initramfs helpers share one folder and its list of modules. None acts until it is asked to.
function(ibx_install_link target link)
  cmake_path(GET link PARENT_PATH folder)
  cmake_path(GET link FILENAME name)
  cmake_path(RELATIVE_PATH target BASE_DIRECTORY ${folder})
  file(CREATE_LINK ${target} ${CMAKE_CURRENT_BINARY_DIR}/${name} SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION ${folder})
endfunction()
if(install IN_LIST applet_names)
  install(PROGRAMS initramfs/hook initramfs/ibx-cpio initramfs/module-setup.sh DESTINATION share/ibx/initramfs)
  install(FILES initramfs/modules DESTINATION share/ibx/initramfs)
  ibx_install_link(share/ibx/initramfs lib/dracut/modules.d/90ibx)
  ibx_install_link(share/ibx/initramfs/ibx-cpio bin/ibx-cpio)
endif()

# ibx writes its own manual pages, so it has to run here.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "No manual pages or completion: a cross build makes them only with CMAKE_CROSSCOMPILING_EMULATOR")
else()
  set(main_page share/man/man1/ibx.1)
  add_custom_command(OUTPUT ${main_page}
                     COMMAND ${CMAKE_COMMAND} -E rm -rf share
                     COMMAND ibx --manual share
                     DEPENDS ibx)
  add_custom_target(manual ALL DEPENDS ${main_page})
  # For those who built only the target ibx.
  install(CODE "if(NOT EXISTS [[${CMAKE_CURRENT_BINARY_DIR}/${main_page}]])
                  execute_process(COMMAND [[${CMAKE_COMMAND}]] --build [[${PROJECT_BINARY_DIR}]] --target manual)
                endif()")
  install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/share/man/man1 TYPE MAN)
  install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/share/bash-completion DESTINATION share)
endif()

# The licences of what is linked in are those of the packages that it was built from.
install(FILES ../LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
if(IBX_VERBS AND acmd IN_LIST applet_names)
  set(verbs_packages libibverbs-dev libnl-3-dev)
endif()
foreach(package libasio-dev libboost1.81-dev libc6-dev libcli11-dev libexpected-dev libfmt-dev libibumad-dev
                libminizip-dev libpugixml-dev libstdc++6 nlohmann-json3-dev zlib1g-dev ${verbs_packages})
  set(licence ${CMAKE_SYSROOT}/usr/share/doc/${package}/copyright)
  if(EXISTS ${licence})
    install(FILES ${licence} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences RENAME ${package})
  else()
    message(WARNING "Debian's licence file for ${package} is not here; add its licence before passing a package on")
  endif()
endforeach()
# Those files refer to these.
foreach(licence CC0-1.0 GPL-2 GPL-3 LGPL-2.1)
  install(FILES /usr/share/common-licenses/${licence} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences OPTIONAL)
endforeach()

set(CPACK_GENERATOR TGZ DEB)
find_program(IBX_RPMBUILD rpmbuild)
if(IBX_RPMBUILD)
  list(APPEND CPACK_GENERATOR RPM)
endif()
set(CPACK_PACKAGE_CONTACT "The ibx project <ibx@localhost>" CACHE STRING "Who maintains the packages")
set(CPACK_PACKAGE_DESCRIPTION "Discovers InfiniBand fabrics, reads their counters, queries the subnet
administrator and caches paths for RDMA connections. It needs no shared
library, so it also runs in an initramfs.")
set(CPACK_PACKAGE_FILE_NAME ibx-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cpio, kmod, procps")
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_LICENSE "MIT AND LGPL-2.1-or-later AND BSD-3-Clause")
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_RPM_PACKAGE_GROUP Applications/System)
set(CPACK_PACKAGE_VENDOR "The ibx project")
set(CPACK_RPM_PACKAGE_AUTOREQPROV no)
set(CPACK_PACKAGE_RELOCATABLE OFF)
set(CPACK_RPM_COMPRESSION_TYPE gzip) # every version of rpm reads it
set(CPACK_RPM_SPEC_MORE_DEFINE "%define _build_id_links none")
# Other packages own these folders, and rpm refuses a second owner whose mode differs.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    /usr/lib/dracut /usr/lib/dracut/modules.d /usr/lib/systemd /usr/lib/systemd/system /usr/share/bash-completion
    /usr/share/bash-completion/completions /usr/share/man /usr/share/man/man1)
include(CPack)
