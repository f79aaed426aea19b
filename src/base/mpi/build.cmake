option(PITH_MPI "Build the module for many machines where Open MPI is found" ON)
if(PITH_MPI)
  pkg_check_modules(OPEN_MPI QUIET IMPORTED_TARGET ompi-c)
endif()
if(NOT PITH_MPI OR NOT OPEN_MPI_FOUND)
  message(STATUS "Building without MPI")
  return()
endif()

add_library(pith-mpi MODULE ${CMAKE_CURRENT_LIST_DIR}/module.c)
target_compile_definitions(pith-mpi PRIVATE PITH_VERSION="${PROJECT_VERSION}")
target_include_directories(pith-mpi PRIVATE include src)
target_link_libraries(pith-mpi PRIVATE PkgConfig::OPEN_MPI)
add_dependencies(pith_library pith-mpi)

# The sanitizer calls dlopen on the program's behalf, and only the older kind of run path reaches it.
if(PITH_SANITIZE)
  add_link_options(LINKER:--disable-new-dtags)
endif()
