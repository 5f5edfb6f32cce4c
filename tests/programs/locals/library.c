/* Small enough for the gap that the alignment of the program's own variables leaves. */
static __thread volatile int tucked[3];

void touch_library(void)
{
    for (int i = 0; i < 3; i++)
        tucked[i] = 1;
}
