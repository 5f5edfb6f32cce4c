# awk -v seed=N -v cases=N -f generate.awk instructions.txt: assembly for run_cases.c.
# Each case is a random sequence of instructions that never reads an undefined flag.

function random(limit) {
    seed = seed * 16807 % 2147483647
    return int(seed / 7) % limit
}

function pick(list,    items, count) {
    count = split(list, items, ",")
    return items[1 + random(count)]
}

function register(number, size) {
    if (number > 7)
        return "%r" number (size == "q" ? "" : size == "l" ? "d" : size)
    if (size == "b")
        return "%" (number < 4 ? substr(NAMES[number + 1], 1, 1) : NAMES[number + 1]) "l"
    return "%" (size == "q" ? "r" : size == "l" ? "e" : "") NAMES[number + 1]
}

# Not the stack pointer, nor `other`.
function any_register(other,    number) {
    do
        number = random(16)
    while (number == 4 || number == other)
    return number
}

# May print what sets the address up, if the pattern is one instruction.
function memory(may_prepare,    base, offset) {
    if (!may_prepare || random(2))
        return random(2) ? "data+" random(600) : 8 * random(12) "(%rsp)"
    base = any_register()
    offset = any_register(base)
    print "mov $data," register(base, "l")
    print "movzbl " register(any_register(), "b") "," register(offset, "l")
    return random(200) "(" register(base, "q") "," register(offset, "q") "," pick("1,2,4,8") ")"
}

function constant(size) {
    if (size == "b" || random(2))
        return pick("0,1,-1,2,127,-128," random(100))
    return size == "w" ? pick("128,-32768,32767") : pick("128,255,65535,0x7fffffff,-0x80000000")
}

function choose_alternatives(text,    place, items, count) {
    place = random(12)
    while (match(text, /<[^>]*>/)) {
        count = split(substr(text, RSTART + 1, RLENGTH - 2), items, ",")
        text = substr(text, 1, RSTART - 1) items[1 + place % count] substr(text, RSTART + RLENGTH)
    }
    while (match(text, /[{][^}]*[}]/))
        text = substr(text, 1, RSTART - 1) pick(substr(text, RSTART + 1, RLENGTH - 2)) \
            substr(text, RSTART + RLENGTH)
    gsub(/[|]/, ",", text)
    return text
}

function fill(mark, pattern,    letter) {
    letter = substr(mark, 1, 1)
    if (letter == "R" || letter == "S")
        return register(letter == "R" ? first : second, mark == letter ? size : substr(mark, 2))
    if (letter == "E" && random(3))
        return register(any_register(), size)
    if (letter == "E" || letter == "M")
        return memory(pattern !~ /;/)
    if (letter ~ /[XYU]/)
        return "%" (letter == "U" ? width : tolower(letter)) "mm" random(16)
    if (letter == "A")
        return "data+" 16 * random(30)
    if (letter == "K")
        return "$" constant(size)
    if (letter == "?")
        return pick("o,no,b,ae,e,ne,be,a,s,ns,p,np,l,ge,le,g")
    return letter == "@" ? size : letter == "N" ? random(256) : 1 + random(7)
}

function instruction(pattern,    text, done, mark) {
    first = any_register()
    second = any_register(first)
    size = pick("b,w,l,l,q,q")
    width = pick("x,y")
    for (text = choose_alternatives(pattern); match(text, /[RS][bwlq]?|[EMAKNCXYU@?]/);) {
        done = done substr(text, 1, RSTART - 1)
        mark = substr(text, RSTART, RLENGTH)
        text = substr(text, RSTART + RLENGTH)
        done = done fill(mark, pattern)
    }
    print done text
}

# Often at the start of a block, where VEX cannot know what set them.
function observe_flags(effect) {
    if (random(3) == 0)
        print "jmp 1f; 1:"
    if (effect == "carry")
        instruction("set{c,nc} Rb")
    else if (random(3))
        instruction("{set? Rb,cmov? Sq|Rq,j? 1f; not Rq; 1:}")
    else
        instruction("pushf; pop Rq; and $" (effect == "all" ? "0x8d5" : "0x8c5") ",Rl")
}

function sequence(    count, number, effect, defined) {
    # A case keeps mostly to the integer patterns, or to the vector ones, or to neither.
    number = random(3)
    from = number == 1 ? first_vector : 0
    to = number == 0 ? first_vector : pattern_count
    for (count = 1 + random(40); count > 0; count--) {
        number = from + random(to - from)
        effect = effects[number]
        if (effect == "read" && !defined)
            instruction("cmp@ R,S")
        instruction(patterns[number])
        if (effect != "keep")
            defined = effect != "spoil" && effect != "carry"
        if (effect ~ /all|logic|carry/ && random(2))
            observe_flags(effect)
    }
}

BEGIN {
    split("ax,cx,dx,bx,sp,bp,si,di", NAMES, ",")
    pattern_count = 0
}

/^[a-z]/ {
    if (!first_vector && /X/)
        first_vector = pattern_count
    effects[pattern_count] = $1
    patterns[pattern_count++] = substr($0, length($1) + 2)
}

END {
    print "leaf: lea 1(%rax,%r14),%rax; ret"
    print ".section .rodata; .globl cases, case_count; case_count: .long " cases "; cases:"
    for (n = 0; n < cases; n++) {
        print ".section .rodata; .quad case_" n "; .text; case_" n ":"
        sequence()
        print "jmp end_case"
    }
    print ".section .note.GNU-stack,\"\",@progbits"
}
