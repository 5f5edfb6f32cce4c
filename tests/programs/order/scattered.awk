# Writes a C program of `count` functions, of which every `stride`th is called, `turns` times.
# With 64 and functions aligned to 64 bytes, all those share one set of a usual cache.
BEGIN {
    print "#include <stdio.h>"
    for (i = 0; i < count; i++)
        printf "__attribute__((noinline)) unsigned f%d(unsigned x) { return x * 3 + %d; }\n", i, i
    print "unsigned (*const called[])(unsigned) = {"
    for (i = 0; i < count; i += stride)
        printf "f%d,\n", i
    print "};\nint main(void) {\nunsigned x = 0;"
    printf "for (int turn = 0; turn < %d; turn++)\n", turns
    print "for (unsigned i = 0; i < sizeof(called) / sizeof(*called); i++) x = called[i](x);"
    print "printf(\"%u\\n\", x);\n}"
}
