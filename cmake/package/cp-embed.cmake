# A build step of cp_embed_kernels. It writes the C++ function `name`, which returns the file `bundle` as an image.
file(READ ${bundle} digits HEX)
file(SIZE ${bundle} size)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${digits}")
file(WRITE ${bundle}.cpp "#include \"${name}.hpp\"
#pragma GCC diagnostic ignored \"-Woverlength-strings\"
cp::Image ${name}() { return cp::Image::from_code({\"${bytes}\", ${size}}, \"${file}\"); }
")
