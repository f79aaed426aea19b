# CPack runs this on the staged files. Debian wants a copyright file and a changelog in each
# package, and manual pages compressed.
string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(GLOB roots ${CPACK_TEMPORARY_DIRECTORY}/*/usr)
foreach(root ${roots})
  string(REGEX REPLACE ".*/([^/]+)/usr$" "pith-\\1" package ${root})
  string(REPLACE pith-main pith package ${package})
  set(documents ${root}/share/doc/${package})
  file(REMOVE ${documents}/LICENSE)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/copyright ${documents}/copyright COPYONLY)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/changelog.in ${documents}/changelog)
  file(GLOB pages ${root}/share/man/*/*.1)
  execute_process(COMMAND gzip -9n ${documents}/changelog ${pages} COMMAND_ERROR_IS_FATAL ANY)
endforeach()
