# Writes the style of kp compare's page as C. Usage: cmake -DOUTPUT=study_style.c -P embed.cmake
cmake_minimum_required(VERSION 3.20)

file(READ "${CMAKE_CURRENT_LIST_DIR}/../html/style/base.css" base)
file(READ "${CMAKE_CURRENT_LIST_DIR}/page.css" own)
# This page has no script to set the class.
string(REGEX REPLACE ":root\\.dark ({[^}]*})" "@media (prefers-color-scheme: dark) { :root \\1 }"
       base "${base}")
string(HEX "${base}${own}" hex)
string(REGEX REPLACE ".." "0x\\0,\n" bytes "${hex}")
file(WRITE "${OUTPUT}"
  "#include \"cli/compare/page.h\"\nconst unsigned char kp_study_style[] = {\n${bytes}0};\n")
