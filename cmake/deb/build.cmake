# What `cpack` makes: the package pith, and pith-mpi and pith-cuda where those modules are built, so
# that nobody has to install MPI or CUDA for the rest.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "Pith maintainers <maintainers@pith.invalid>"
  CACHE STRING "The Debian packages' maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/documents.cmake)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

foreach(component RUNTIME DEVELOPMENT MANUAL)
  set(CPACK_COMPONENT_${component}_GROUP main)
endforeach()
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME pith)
file(WRITE ${PROJECT_BINARY_DIR}/deb/shlibs "libpith ${abi_version} pith (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_MAIN_PACKAGE_CONTROL_EXTRA
  ${CMAKE_CURRENT_LIST_DIR}/triggers ${PROJECT_BINARY_DIR}/deb/shlibs)
# libcurl is loaded on first use, where dpkg-shlibdeps cannot see it.
set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS "libcurl4, ca-certificates")
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS "pith-mpi, pith-cuda")
set(CPACK_DEBIAN_MAIN_DESCRIPTION
"Give Pith a folder of images, and it gives you a classifier, the patches
behind each answer, and a report. It needs no Python and no GPU.

This package has the command, the C library and its headers.")

set(same_pith "pith (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "${same_pith}, openmpi-bin")
set(CPACK_DEBIAN_MPI_DESCRIPTION "This module lets Pith train on many machines, under mpirun.")

# The toolkit is often installed without dpkg, which then knows no package for cuBLAS.
set(CPACK_DEBIAN_CUDA_PACKAGE_SHLIBDEPS OFF)
set(CPACK_DEBIAN_CUDA_PACKAGE_DEPENDS "${same_pith}, libc6, libstdc++6")
set(CPACK_DEBIAN_CUDA_DESCRIPTION
"This module lets Pith run on NVIDIA's GPUs. It needs their driver, and
cuBLAS of CUDA ${CUDAToolkit_VERSION_MAJOR}.")

include(CPack)
