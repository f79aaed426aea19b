# A project of its own, which uses an installed Pith:
#
#     cmake -S examples -B examples-build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build examples-build
cmake_minimum_required(VERSION 3.16)
project(pith_examples C)

find_package(pith REQUIRED)

foreach(name train predict explain find_core)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE pith::pith)
endforeach()

add_executable(predict_static predict.c)
target_link_libraries(predict_static PRIVATE pith::static)
