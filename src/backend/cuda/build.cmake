target_sources(pith_library PRIVATE ${CMAKE_CURRENT_LIST_DIR}/open.c)

option(PITH_CUDA "Build the CUDA back end where the toolkit is found" ON)
# Ampere's code, Hopper's with its own instructions, and PTX for whatever comes later.
set(PITH_CUDA_TARGETS
  "arch=compute_80,code=sm_80;arch=compute_90a,code=sm_90a;arch=compute_80,code=compute_80"
  CACHE STRING "What nvcc generates code for, as a list of its -gencode values")

if(PITH_CUDA)
  find_package(CUDAToolkit 12.5 QUIET)
endif()
if(NOT PITH_CUDA OR NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "Building without the CUDA back end")
  return()
endif()

set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
set(CMAKE_CUDA_ARCHITECTURES OFF)
enable_language(CUDA)

file(GLOB cuda_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cu)
file(GLOB hopper_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/hopper/*.cu)
list(TRANSFORM PITH_CUDA_TARGETS PREPEND -gencode= OUTPUT_VARIABLE cuda_targets)
set_source_files_properties(${cuda_sources} PROPERTIES COMPILE_OPTIONS "${cuda_targets}")
set_source_files_properties(${hopper_sources} PROPERTIES
  COMPILE_OPTIONS -gencode=arch=compute_90a,code=sm_90a)

add_library(pith-cuda MODULE ${cuda_sources} ${hopper_sources})
set_target_properties(pith-cuda PROPERTIES
  CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static CUDA_VISIBILITY_PRESET hidden
  INSTALL_RPATH_USE_LINK_PATH ON) # cuBLAS is seldom where the loader looks
target_compile_options(pith-cuda PRIVATE
  -Xcompiler=-Wall $<$<BOOL:${PITH_WERROR}>:-Werror=all-warnings>)
target_compile_definitions(pith-cuda PRIVATE PITH_VERSION="${PROJECT_VERSION}")
target_include_directories(pith-cuda PRIVATE include src)
target_link_libraries(pith-cuda PRIVATE CUDA::cublasLt)
add_private_file(pith-cuda cuda)
