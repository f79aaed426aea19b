# The command. It is given include/ alone, so the library can do all that it can.
file(GLOB command_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
add_executable(pith ${command_sources})
target_link_libraries(pith PRIVATE pith_library PkgConfig::JANSSON m)
install(TARGETS pith COMPONENT runtime)

# Installs what `pith ARGN` prints as `folder`/`name`.
function(add_printed_file folder name)
  set(file ${PROJECT_BINARY_DIR}/manual/${name})
  add_custom_command(OUTPUT ${file} COMMAND pith ${ARGN} > ${file} DEPENDS pith)
  target_sources(pith_manual PRIVATE ${file})
  install(FILES ${file} DESTINATION ${folder} COMPONENT manual)
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/manual)
  add_custom_target(pith_manual ALL)
  # Debian's zsh searches site-functions only under /usr/local.
  set(zsh_folder $<IF:$<STREQUAL:${CMAKE_INSTALL_PREFIX},/usr>,vendor-completions,site-functions>)
  add_printed_file(${CMAKE_INSTALL_MANDIR}/man1 pith.1 manual)
  add_printed_file(${CMAKE_INSTALL_DATADIR}/bash-completion/completions pith completions bash)
  add_printed_file(${CMAKE_INSTALL_DATADIR}/zsh/${zsh_folder} _pith completions zsh)
  add_printed_file(${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d pith.fish completions fish)
endif()
