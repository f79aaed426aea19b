# The kernels are compiled once for each instruction set, and chosen at run time.
set(instruction_sets portable emulated)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND instruction_sets avx2 avxvnni avx512 amx)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  list(APPEND instruction_sets neon)
endif()
set(avx2_flags -mavx2 -mfma)
set(avxvnni_flags ${avx2_flags} -mavxvnni)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512bf16)
set(amx_flags ${avx512_flags})
set(emulated_flags -DFOR_TESTS -Wno-psabi)
if(PITH_SANITIZE) # unrolled code is slow to instrument, and the other sets check the same source
  set(portable_flags -DFOR_TESTS)
  # Watching the scope of a tile of sums keeps it out of the registers, which triples every test.
  set(sanitizer_flags -O2 -fno-sanitize-address-use-after-scope)
  list(REMOVE_ITEM instruction_sets avxvnni avx512 amx)
  set_property(SOURCE ${CMAKE_CURRENT_LIST_DIR}/cpu.c
    PROPERTY COMPILE_DEFINITIONS WITHOUT_WIDE_KERNELS)
endif()

file(GLOB kernel_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/kernels/*.c)
foreach(isa ${instruction_sets})
  add_library(kernels_${isa} OBJECT ${kernel_sources})
  target_include_directories(kernels_${isa} PRIVATE include src)
  target_compile_definitions(kernels_${isa}
    PRIVATE ISA=${isa} ISA_HEADER="backend/cpu/vector/${isa}.h")
  target_compile_options(kernels_${isa} PRIVATE ${${isa}_flags} ${sanitizer_flags})
  target_link_libraries(kernels_${isa} PRIVATE OpenMP::OpenMP_C)
  target_sources(pith_library PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
endforeach()
target_sources(pith_library PRIVATE ${CMAKE_CURRENT_LIST_DIR}/cpu.c
  ${CMAKE_CURRENT_LIST_DIR}/features.c ${CMAKE_CURRENT_LIST_DIR}/team.c)
