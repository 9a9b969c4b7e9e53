# cmark, with which the tests find the manual's code and links.

if $tests; then apt_install cmark; fi
