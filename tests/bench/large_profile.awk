# Writes a profile with `rows` cost rows, each of a different loop and object.
BEGIN {
    instructions = rows / 10; loops = rows / 50; functions = rows / 200; objects = rows / 10
    print "objgrind profile 1\n[run] source command complete\n\"simulation\" \"./large\" 1"
    print "[functions] name address file line"
    for (i = 0; i < functions; i++) printf "\"function%d\" %d \"/src/file%d.c\" %d\n", i, i * 256, i % 100, i
    print "[loops] function file line"
    for (i = 0; i < loops; i++) printf "%d \"/src/file%d.c\" %d\n", i / 4, int(i / 4) % 100, i + 1
    print "[instructions] function loop address file line"
    for (i = 0; i < instructions; i++)
        printf "%d %d %d \"/src/file%d.c\" %d\n", i / 20, i / 5, i * 4, int(i / 20) % 100, i + 1
    print "[objects] name kind bytes"
    for (i = 0; i < objects; i++) printf "\"object%d\" heap %d\n", i, 64 * (i + 1)
    printf "[costs] instruction object Ir Dr Dw I1mr D1mr D1mw D1cold D1cap D1conf D1coh"
    print " I2mr D2mr D2mw D2cold D2cap D2conf D2coh ILmr DLmr DLmw DLcold DLcap DLconf DLcoh"
    for (i = 0; i < rows; i++) {
        n = i * 7919 % 10007
        printf "%d %d 0 %d 0 0 %d 0 0 %d 0 0 0 %d 0 0 %d 0 0 0 %d 0 %d\n", \
            i / 10, i * 31 % objects, 64 * n, 8 * n, 8 * n, n, n, n % 2, n % 2
    }
    print "[end]"
}
