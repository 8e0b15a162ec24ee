# For a port that builds with CMake, such as esp32 or rp2: USER_C_MODULES=the path of this file
file(GLOB edgeshot_sources ${CMAKE_CURRENT_LIST_DIR}/../../src/*.c)
add_library(usermod_edgeshot INTERFACE)
target_sources(usermod_edgeshot INTERFACE ${CMAKE_CURRENT_LIST_DIR}/modedgeshot.c ${edgeshot_sources})
target_include_directories(usermod_edgeshot INTERFACE ${CMAKE_CURRENT_LIST_DIR}/../../src)
target_link_libraries(usermod INTERFACE usermod_edgeshot)
