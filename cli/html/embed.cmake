# Joins page.html, style/ and script/ into one page, and writes that as the C of template.h.
# Usage: cmake -DOUTPUT=template.c -P embed.cmake
cmake_minimum_required(VERSION 3.20)

function(concatenate result)
  set(whole "")
  foreach(path IN LISTS ARGN)
    file(READ "${path}" text)
    string(APPEND whole "\n${text}")
  endforeach()
  # A browser drops carriage returns before it checks a hash.
  string(REPLACE "\r" "" whole "${whole}")
  set(${result} "${whole}" PARENT_SCOPE)
endfunction()

# A Content-Security-Policy wants the hash in base 64, and CMake gives it in hexadecimal.
function(policy_hash result text)
  set(alphabet "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
  string(SHA256 hex "${text}")
  set(encoded "")
  foreach(start RANGE 0 60 6)
    string(SUBSTRING "${hex}00" ${start} 6 group)
    foreach(shift 18 12 6 0)
      math(EXPR index "(0x${group} >> ${shift}) & 63")
      string(SUBSTRING "${alphabet}" ${index} 1 digit)
      string(APPEND encoded "${digit}")
    endforeach()
  endforeach()
  string(SUBSTRING "${encoded}" 0 43 encoded)
  set(${result} "sha256-${encoded}=" PARENT_SCOPE)
endfunction()

# As numbers, since C promises only 4,095 characters in a string literal.
function(c_array result name text)
  string(HEX "${text}" hex)
  string(REPEAT "." 48 line)
  string(REGEX REPLACE "${line}" "\\0\n" hex "${hex}")
  string(REGEX REPLACE "[0-9a-f][0-9a-f]" "0x\\0," bytes "${hex}")
  set(${result} "const unsigned char ${name}[] = {\n${bytes}0};\n" PARENT_SCOPE)
endfunction()

set(here "${CMAKE_CURRENT_LIST_DIR}")
file(GLOB sheets "${here}/style/*.css")
concatenate(STYLE ${sheets})

# The modules become one, with main.js last. So their top-level names must all differ.
file(GLOB modules "${here}/script/*.js")
list(REMOVE_ITEM modules "${here}/script/main.js")
concatenate(SCRIPT ${modules} "${here}/script/main.js")
string(REGEX REPLACE "\nimport [^;]*;" "" SCRIPT "${SCRIPT}")
string(REPLACE "\nexport " "\n" SCRIPT "${SCRIPT}")

policy_hash(STYLE_HASH "${STYLE}")
policy_hash(SCRIPT_HASH "${SCRIPT}")

file(READ "${here}/page.html" page)
string(REGEX MATCH "^(.*)@DATA@(.*)$" page "${page}")
set(head "${CMAKE_MATCH_1}")
set(tail "${CMAKE_MATCH_2}")
string(CONFIGURE "${head}" head @ONLY)
string(CONFIGURE "${tail}" tail @ONLY)
c_array(head kp_template_head "${head}")
c_array(tail kp_template_tail "${tail}")
file(WRITE "${OUTPUT}" "#include \"cli/html/template.h\"\n${head}${tail}")
