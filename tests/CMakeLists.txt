# Each */test_*.c is one program, and links the shared helpers of support/.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ../src)
target_link_libraries(test_support PUBLIC pith_library PkgConfig::CMOCKA)

file(GLOB test_sources CONFIGURE_DEPENDS */test_*.c)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT PITH_COMMAND=${CMAKE_BINARY_DIR}/pith SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()

# The library looks for its private folder beside the program that holds it.
file(CREATE_LINK ../${private_folder} ${CMAKE_CURRENT_BINARY_DIR}/${private_folder} SYMBOLIC)

foreach(name test_manual test_ranks)
  target_compile_definitions(${name} PRIVATE TESTS_FOLDER="${CMAKE_CURRENT_LIST_DIR}")
endforeach()

# What the tests of one folder need besides.
file(GLOB additions CONFIGURE_DEPENDS */build.cmake)
foreach(addition ${additions})
  include(${addition})
endforeach()

# The C half of the comparison of training with PyTorch's.
add_executable(take_steps parity/take_steps.c)
target_link_libraries(take_steps PRIVATE test_support)
