cmake_minimum_required(VERSION 3.21)
project(pith VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "Fine-tune, run and explain core-periphery vision transformers")

option(PITH_TESTS "Build the tests" OFF)
option(PITH_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(PITH_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Entries of a back end's table share a signature, so unused parameters are usual.
set(c_flags -Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla -Wno-unused-parameter -fno-math-errno)
# assert would compile in the path of this build.
list(APPEND c_flags -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=
  -fmacro-prefix-map=${CMAKE_BINARY_DIR}/=)
if(PITH_WERROR)
  list(APPEND c_flags -Werror)
endif()
if(PITH_SANITIZE)
  list(APPEND c_flags -O1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_flags}>")
add_compile_definitions(_GNU_SOURCE)
include(src/base/apple/build.cmake)

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(FORMATS REQUIRED IMPORTED_TARGET libjpeg libpng libexif zlib libxxhash nettle
  libpcre2-8 libutf8proc expat)
pkg_check_modules(CURL REQUIRED libcurl) # headers only: it is loaded on first use
find_path(NIFTI_INCLUDE nifti2_io.h PATH_SUFFIXES nifti REQUIRED)

# All of the library with its inner names visible, for the command, the tests and the benchmarks.
file(GLOB library_sources CONFIGURE_DEPENDS src/*/*.c)
add_library(pith_library STATIC ${library_sources} ${stand_ins})
target_include_directories(pith_library PUBLIC include PRIVATE src ${CURL_INCLUDE_DIRS})
target_include_directories(pith_library SYSTEM PRIVATE ${NIFTI_INCLUDE})
target_compile_definitions(pith_library PRIVATE PITH_VERSION="${PROJECT_VERSION}")
target_link_libraries(pith_library
  PUBLIC OpenMP::OpenMP_C PkgConfig::JANSSON PkgConfig::FORMATS csv nifti2 m ${CMAKE_DL_LIBS})

include(cmake/private_folder.cmake)
include(src/base/mpi/build.cmake)
include(src/io/decode/build.cmake)
include(src/backend/cpu/build.cmake)
include(src/backend/cuda/build.cmake)
include(src/report/onnx/build.cmake)
include(cli/build.cmake)
include(cmake/libraries.cmake)
if(SKBUILD)
  include(python/build.cmake)
endif()

install(FILES README.md CHANGELOG.md LICENSE TYPE DOC COMPONENT manual)
install(DIRECTORY docs examples TYPE DOC COMPONENT manual)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/deb/build.cmake)
endif()

foreach(name time_cores time_hypercores)
  add_executable(${name} EXCLUDE_FROM_ALL bench/${name}.c)
  target_link_libraries(${name} PRIVATE pith_library)
endforeach()

if(PITH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
include(fuzz/build.cmake)
