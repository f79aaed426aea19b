# The program that decodes DICOM, TIFF, WebP, BMP and GIF apart from the library's caller.
option(PITH_DECODER "Build the decoder of DICOM, TIFF, WebP, BMP and GIF" ON)
# GDCM's own CMake package fails without its bindings for Java, Python and VTK.
file(GLOB gdcm_folders /usr/include/gdcm-* /usr/local/include/gdcm-*)
find_path(GDCM_INCLUDE gdcmImageReader.h HINTS ${gdcm_folders})
pkg_check_modules(MORE_FORMATS QUIET IMPORTED_TARGET libtiff-4 libwebpdemux libwebp stb)
if(NOT PITH_DECODER OR NOT GDCM_INCLUDE OR NOT MORE_FORMATS_FOUND OR CMAKE_CROSSCOMPILING)
  message(STATUS "Building without the decoder of DICOM, TIFF, WebP, BMP and GIF")
  return()
endif()

enable_language(CXX)
file(GLOB decoder_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
add_executable(pith-decode ${decoder_sources} ${CMAKE_CURRENT_LIST_DIR}/gdcm.cpp
  src/base/arena.c src/base/error.c src/base/file.c
  src/io/decoder.c src/io/decoder_link.c src/io/exif.c src/io/image.c src/io/raster.c)
target_compile_definitions(pith-decode PRIVATE PITH_VERSION="${PROJECT_VERSION}")
target_compile_options(pith-decode PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-O1>")
target_include_directories(pith-decode PRIVATE include src)
target_include_directories(pith-decode SYSTEM PRIVATE ${GDCM_INCLUDE})
target_link_libraries(pith-decode
  PRIVATE gdcmMSFF gdcmDSED gdcmCommon PkgConfig::MORE_FORMATS PkgConfig::FORMATS m)
add_private_file(pith-decode runtime)
