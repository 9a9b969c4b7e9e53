# cmake -DFOLDER=... -DOUTPUT=... -P embed_folder.cmake: writes each file under FOLDER as {"its path", "its text"}.
file(GLOB_RECURSE names RELATIVE ${FOLDER} ${FOLDER}/*)
file(WRITE ${OUTPUT} "")
foreach(name ${names})
  file(READ ${FOLDER}/${name} text)
  file(APPEND ${OUTPUT} "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
