# The kernels are compiled once for each instruction set, and chosen at run time.
set(instruction_sets portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND instruction_sets avx2 avx512)
endif()
set(avx2_flags -mavx2 -mfma)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512bf16)

file(GLOB kernel_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/kernels/*.c)
foreach(isa ${instruction_sets})
  add_library(kernels_${isa} OBJECT ${kernel_sources})
  target_include_directories(kernels_${isa} PRIVATE include src)
  target_compile_definitions(kernels_${isa}
    PRIVATE ISA=${isa} ISA_HEADER="backend/cpu/vector/${isa}.h")
  target_compile_options(kernels_${isa} PRIVATE ${${isa}_flags})
  target_link_libraries(kernels_${isa} PRIVATE OpenMP::OpenMP_C)
  target_sources(pith_library PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
endforeach()
target_sources(pith_library PRIVATE ${CMAKE_CURRENT_LIST_DIR}/cpu.c)
