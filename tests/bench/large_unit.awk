# Writes a C file with 100 allocation sites, each with a loop, and 500 KB of debug information.
# All its names are static and hold "unit0000", so that renamed copies of its object link together.
BEGIN {
    sites = 100; types_each = 8; fields = 48
    print "#include <stdlib.h>\nextern int count;"
    for (i = 0; i < sites * types_each; i++) {
        printf "struct unit0000_type%d {\n", i
        for (k = 0; k < fields; k++) printf "    long field%d;\n", k
        if ((i + 1) % types_each) printf "    struct unit0000_type%d *next;\n", i + 1
        print "};"
    }
    for (i = 0; i < sites; i++) {
        printf "static struct unit0000_type%d *volatile unit0000_data%d;\n", i * types_each, i
        printf "__attribute__((noinline)) static void unit0000_fill%d(void)\n{\n", i
        printf "    struct unit0000_type%d *data%d = malloc(count * sizeof(*data%d));\n", \
            i * types_each, i, i
        printf "    for (int i = 0; i < count; i++)\n        data%d[i].field%d = i;\n", i, i % fields
        printf "    unit0000_data%d = data%d;\n}\n", i, i
    }
    print "__attribute__((constructor)) static void unit0000_start(void)\n{"
    for (i = 0; i < sites; i++) printf "    unit0000_fill%d();\n", i
    print "}"
}
